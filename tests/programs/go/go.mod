module example.test/programs

go 1.18

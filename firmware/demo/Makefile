# Builds the demo into OUT, and runs it under QEMU for its capture. For the OPTIONS, see main.c.
OUT ?= ../../build/demo-rtos
CPU ?= -mcpu=cortex-m3
BOARD ?= mps2-an385
MAIN ?= main.c
OPTIONS ?=

TARGET_CC := arm-none-eabi-gcc
TARGET_FLAGS := $(CPU) -mthumb -std=c11 -Os -g -ffreestanding -ffunction-sections -fdata-sections \
  -Wall -Wextra -Werror -I. -I.. $(OPTIONS)
SOURCES := $(MAIN) load.c board.c startup.c demo_scheduler.c demo_dispatch.S \
  $(wildcard ../*.c) ../ports/cortex_m.c $(wildcard ../ports/tkernel*.c)
OBJECTS := $(patsubst %,$(OUT)/%.o,$(basename $(notdir $(SOURCES))))
HEADERS := $(wildcard *.h tk/*.h ../*.h ../ports/*.h)
VPATH := $(sort $(dir $(SOURCES)))

.DELETE_ON_ERROR:
.PHONY: always

# With -icount, time is counted in instructions: 32 ns each, however busy the host is.
$(OUT)/capture.bin: $(OUT)/firmware.elf
	timeout 300 qemu-system-arm -M $(BOARD) -icount shift=5,sleep=off -display none -monitor none \
	  -semihosting -serial file:$@ -kernel $< </dev/null

$(OUT)/firmware.elf: $(OBJECTS) firmware.ld
	@$(TARGET_CC) $(TARGET_FLAGS) -nostdlib -T firmware.ld $(OBJECTS) -o $@ \
	  -Wl,--gc-sections,--build-id=none,-Map=$(OUT)/firmware.map

$(OUT)/%.o: %.c $(HEADERS) $(OUT)/flags
	@$(TARGET_CC) $(TARGET_FLAGS) -c $< -o $@

$(OUT)/%.o: %.S $(OUT)/flags
	@$(TARGET_CC) $(TARGET_FLAGS) -c $< -o $@

$(OUT)/flags: always
	@mkdir -p $(OUT)
	@echo '$(TARGET_FLAGS)' | cmp -s - $@ || echo '$(TARGET_FLAGS)' >$@

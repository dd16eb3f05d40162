import java.io.FileOutputStream;
import java.io.IOException;

/** Writes from two callers, first interpreted and then compiled. */
public class Writes {
    static void often(FileOutputStream out) throws IOException {
        out.write(new byte[3]);
    }

    static void seldom(FileOutputStream out) throws IOException {
        out.write(7);
    }

    public static void main(String[] arguments) throws Exception {
        try (FileOutputStream out = new FileOutputStream("/dev/null")) {
            for (int i = 0; i < 300; i++) {
                often(out);
                often(out);
                often(out);
                seldom(out);
                Thread.sleep(1); // the rings must keep up with a stack for every write
            }
        }
    }
}

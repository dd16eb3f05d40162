import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/** Loads, runs and drops copies of one class that differ only in name, so that each takes the
 * addresses of another. CopyA is only ever called by viaA, and so on: any other pair is stale. */
public class Churn {
    static final class Loader extends ClassLoader {
        LongUnaryOperator copy(byte[] original, char letter) throws Exception {
            byte[] bytes = new String(original, StandardCharsets.ISO_8859_1)
                .replace("CopyX", "Copy" + letter).getBytes(StandardCharsets.ISO_8859_1);
            Class<?> copy = defineClass(null, bytes, 0, bytes.length);
            return (LongUnaryOperator) copy.getConstructor().newInstance();
        }
    }

    static void run(LongUnaryOperator copy) {
        for (int i = 0; i < 3000; i++) Burn.sink = copy.applyAsLong(i);
    }

    static void viaA(LongUnaryOperator copy) {
        run(copy);
    }

    static void viaB(LongUnaryOperator copy) {
        run(copy);
    }

    static void viaC(LongUnaryOperator copy) {
        run(copy);
    }

    public static void main(String[] arguments) throws Exception {
        byte[] original = Churn.class.getResourceAsStream("CopyX.class").readAllBytes();
        System.out.println("ready");
        for (int round = 0; round < Integer.parseInt(arguments[0]); round++) {
            viaA(new Loader().copy(original, 'A'));
            System.gc();
            viaB(new Loader().copy(original, 'B'));
            System.gc();
            viaC(new Loader().copy(original, 'C'));
            System.gc();
        }
        var classes = java.lang.management.ManagementFactory.getClassLoadingMXBean();
        System.out.println(classes.getUnloadedClassCount());
    }
}

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntUnaryOperator;

/** Spends its time between frames and in the VM's own code, one kind after another. */
public class Corners {
    static final IntUnaryOperator[] SHAPES = {x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x - 7};
    static final byte[] FROM = new byte[1 << 10], TO = new byte[1 << 10];
    static MethodHandle handle;
    static Object missing;

    static int odd(int n) {
        return n == 0 ? 0 : even(n - 1) + 1;
    }

    static int even(int n) {
        return n == 0 ? 1 : odd(n - 1) + 1;
    }

    static void calls() {
        for (int i = 0; i < 5000; i++) Burn.sink = even(20);
    }

    static void dispatches() {
        int x = 0;
        for (int i = 0; i < 100_000; i++) x = SHAPES[i & 3].applyAsInt(x);
        Burn.sink = x;
    }

    static void copies() {
        // Enough rounds to be compiled at once: the interpreter copies by a native call.
        for (int i = 0; i < 20_000; i++) System.arraycopy(FROM, i & 1, TO, 0, FROM.length - 1);
    }

    static void computes() {
        for (int i = 0; i < 20_000; i++) Burn.sink = (long) (Math.sin(i) + Math.pow(i, 1.7));
    }

    static void thrower(int depth) {
        if (depth == 0) throw new IllegalStateException();
        thrower(depth - 1);
    }

    static void throwsAndCatches() {
        for (int i = 0; i < 200; i++) {
            try {
                thrower(4);
            } catch (IllegalStateException expected) {
                Burn.sink++;
            }
        }
    }

    static long target(long x) {
        return Burn.spin(x, 20);
    }

    static void invokesHandle() {
        try {
            for (long i = 0; i < 10_000; i++) Burn.sink = (long) handle.invokeExact(i);
        } catch (Throwable problem) {
            throw new IllegalStateException(problem);
        }
    }

    static void callsNative() {
        for (int i = 0; i < 10_000; i++) Burn.sink = Runtime.getRuntime().maxMemory();
    }

    static void allocates() {
        for (int i = 0; i < 200; i++) missing = new int[64][64];
    }

    static class Plain {
        int value() {
            return 1;
        }
    }

    static class Late extends Plain {
        @Override
        int value() {
            return 2;
        }
    }

    static void afterDeoptimisation() throws ClassNotFoundException {
        Class.forName("Corners$Late");
        Burn.repeat(200, () -> Burn.sink = Burn.spin(1, 100_000));
    }

    /** Is compiled on the assumption that Plain has no subclass, and is on the stack when it gets one. */
    static int optimist(Plain plain, boolean last) throws ClassNotFoundException {
        if (last) afterDeoptimisation();
        return plain.value();
    }

    static void deoptimises() throws ClassNotFoundException {
        Plain plain = new Plain();
        for (int i = 0; i <= 20_000; i++) Burn.sink = optimist(plain, i == 20_000);
    }

    static void onVirtualThread() {
        for (int i = 0; i < 300; i++) {
            Burn.sink = Burn.spin(i, 300_000);
            Thread.yield();
        }
    }

    static void startsVirtualThread() throws Exception {
        var factory = Executors.class.getMethod("newVirtualThreadPerTaskExecutor");
        ((ExecutorService) factory.invoke(null)).submit(Corners::onVirtualThread).get();
    }

    static void größe𝒳() {
        Burn.sink = Burn.spin(1, 100_000);
    }

    public static void main(String[] arguments) throws Exception {
        handle = MethodHandles.lookup()
            .findStatic(Corners.class, "target", MethodType.methodType(long.class, long.class));
        long millis = Long.parseLong(arguments[0]);
        Burn.repeat(millis, Corners::calls);
        Burn.repeat(millis, Corners::dispatches);
        Burn.repeat(millis, Corners::copies);
        Burn.repeat(millis, Corners::computes);
        Burn.repeat(millis, Corners::throwsAndCatches);
        Burn.repeat(millis, Corners::invokesHandle);
        Burn.repeat(millis, Corners::callsNative);
        Burn.repeat(millis, Corners::allocates);
        Burn.repeat(millis / 4, Corners::größe𝒳);
        deoptimises();
        if (Runtime.version().feature() >= 21) startsVirtualThread();
    }
}

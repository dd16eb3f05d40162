import java.lang.management.ManagementFactory;

/** Work by the clock of the thread's own CPU time, which a busy machine does not disturb. */
final class Burn {
    static volatile long sink;

    static long millis() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1_000_000;
    }

    static void repeat(long millis, Runnable work) {
        for (long end = millis() + millis; millis() < end; ) {
            work.run();
        }
    }

    static long spin(long x, int rounds) {
        for (int i = 0; i < rounds; i++) {
            x = x * 6364136223846793005L + (x >>> 29);
        }
        return x;
    }
}

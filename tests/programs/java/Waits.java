import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** A thread for each way to wait. Says "ready" once all do, and ends when its input does. */
public class Waits {
    static final Object LOCK = new Object();

    interface Wait {
        void run() throws Exception;
    }

    static void sleeps() throws Exception {
        Thread.sleep(Long.MAX_VALUE);
    }

    static void parks() {
        while (true) LockSupport.park();
    }

    static synchronized void waits() throws Exception {
        while (true) Waits.class.wait();
    }

    static void blocks() {
        synchronized (LOCK) {
            Burn.sink++;
        }
    }

    static void selects() throws IOException {
        while (true) java.nio.channels.Selector.open().select();
    }

    static void reads() throws IOException {
        System.in.read();
    }

    static Thread start(String name, Wait wait) {
        Thread thread = new Thread(() -> {
            try {
                wait.run();
            } catch (Exception problem) {
                throw new IllegalStateException(problem);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static boolean isWaiting(Thread thread) {
        StackTraceElement[] stack = thread.getStackTrace();
        return stack.length > 0 && switch (thread.getName()) {
            case "selects" -> stack[0].getMethodName().equals("wait");
            case "blocks" -> thread.getState() == Thread.State.BLOCKED;
            default -> thread.getState().name().endsWith("WAITING");
        };
    }

    public static void main(String[] arguments) throws Exception {
        synchronized (LOCK) {
            Thread[] threads = {
                start("sleeps", Waits::sleeps), start("parks", Waits::parks),
                start("waits", Waits::waits), start("blocks", Waits::blocks),
                start("selects", Waits::selects),
            };
            for (Thread thread : threads) {
                while (!isWaiting(thread)) Thread.sleep(5);
            }
            System.out.println("ready");
            reads();
        }
    }
}

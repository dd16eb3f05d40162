/** Allocates through a young generation that has never been touched. */
public class Touches {
    static volatile byte[] latest;

    static void allocates() throws InterruptedException {
        for (int i = 0; i < 150; i++) {
            latest = new byte[1 << 20];
            Thread.sleep(1);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        allocates();
    }
}

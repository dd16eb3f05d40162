/** outer, middle and inner are compiled into one piece of code. Of its time, inner has three
 * parts and middle one: their loops are the same but for their lengths. */
public class Inlined {
    static long inner(long x) {
        for (long i = 0; i < 3000; i++) x = x * 6364136223846793005L + (x >>> 29); // inner's loop
        return x;
    }

    static long middle(long x) {
        for (long i = 0; i < 1000; i++) x = x * 6364136223846793005L + (x >>> 29);
        return inner(x) + 1; // middle's call
    }

    static long outer(long x) {
        return middle(x) + 1; // outer's call
    }

    static void drive() {
        for (int i = 0; i < 200; i++) {
            Burn.sink = outer(i);
        }
    }

    public static void main(String[] arguments) {
        Burn.repeat(1000, Inlined::drive);
    }
}

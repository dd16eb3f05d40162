/** Spends its time at the bottom of a recursion. */
public class Deep {
    static int recurse(int depth) throws Exception {
        if (depth > 1) return recurse(depth - 1) + 1;
        Burn.repeat(600, () -> Burn.sink = Burn.spin(1, 100_000));
        return 1;
    }

    public static void main(String[] arguments) throws Exception {
        Burn.sink = recurse(Integer.parseInt(arguments[0]));
    }
}

import java.util.function.LongUnaryOperator;

/** What Churn makes copies of. */
public class CopyX implements LongUnaryOperator {
    static long mix(long x) {
        for (int i = 0; i < 2000; i++) x = x * 6364136223846793005L + (x >>> 29);
        return x;
    }

    @Override
    public long applyAsLong(long x) {
        return mix(x) + 1;
    }
}

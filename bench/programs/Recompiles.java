/** Runs javac again and again in one JVM, and prints a line before each round. */
public class Recompiles {
    public static void main(String[] arguments) {
        do {
            System.out.println();
        } while (com.sun.tools.javac.Main.compile(arguments) == 0);
    }
}

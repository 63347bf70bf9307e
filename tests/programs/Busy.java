// usage: java Busy STEPS
// Computes for that many millions of steps; with 0, until there is a file "stop". It makes the
// file "ready" after the first of them.
import java.io.File;

public class Busy {
	static volatile long sink;

	static long leaf(long x) {
		for (int i = 0; i < 100000; i++)
			x = x * 6364136223846793005L + (x >>> 7);
		return x;
	}

	static long middle(long x) {
		for (int i = 0; i < 10; i++)
			x = leaf(x);
		return x;
	}

	public static void main(String[] arguments) throws Exception {
		long steps = Long.parseLong(arguments[0]);

		for (long i = 0; steps > 0 ? i < steps : !new File("stop").exists(); i++) {
			sink = middle(i);
			if (i == 20)
				new File("ready").createNewFile();
		}
	}
}

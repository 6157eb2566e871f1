package letterproof;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;

/**
 * The runtime of an instrumented Java program. languages/events.py describes what it writes.
 *
 * It is compiled with the program that calls it. It has no lambdas, which would slow the start.
 */
public final class Probes {
    // The log

    private static final int SITES = 20000, RELATIONS = 6, NONE = 5;
    private static final int MOST_LOGGED = 3, MOST_TEXTS = 12, COUNTS = 2 * RELATIONS + 2;
    private static final double[] operands = new double[2 * SITES];
    private static final byte[] logged = new byte[SITES * COUNTS]; // since the last read
    private static FileOutputStream log;
    private static int mutant = -1, cases;
    private static long fuel;

    static {
        Arrays.fill(operands, Double.NaN);
        String setting = System.getenv("LETTERPROOF_PROBES");
        if (setting != null) {
            String[] words = setting.split(" ");
            mutant = Integer.parseInt(words[0]);
            cases = Integer.parseInt(words[1]);
            fuel = Long.parseLong(words[2]);
        }
    }

    public static boolean test(int site, boolean outcome) {
        double left = operands[2 * site], right = operands[2 * site + 1], gap = left - right;
        int relation = gap < -1 ? 0 : gap < 0 ? 1 : gap == 0 ? 2 : gap <= 1 ? 3 : 4;
        int which = (outcome ? RELATIONS : 0) + (gap == gap ? relation : NONE);
        if (--fuel == 0) stop(99);
        if (isLogged(site, which, MOST_LOGGED)) {
            // No +, whose first use costs a tenth of the program's run.
            write(new StringBuilder().append(site).append(' ').append(which)
                    .append(' ').append(left).append(' ').append(right));
        }
        return outcome ^ (site == mutant && (cases >> which & 1) == 1);
    }

    public static boolean reach(int site) { return test(site, true); }

    public static boolean chosen(int edit) { return cases >> 2 * RELATIONS == edit; }

    public static <T> T read(int site, T reader) {
        Arrays.fill(logged, (byte) 0);
        reach(site);
        return reader;
    }

    public static boolean operand(int slot, boolean value) { return value; }
    public static char operand(int slot, char value) { operands[slot] = value; return value; }
    public static int operand(int slot, int value) { operands[slot] = value; return value; }
    public static long operand(int slot, long value) { operands[slot] = value; return value; }
    public static float operand(int slot, float value) { operands[slot] = value; return value; }
    public static double operand(int slot, double value) { operands[slot] = value; return value; }

    public static <T> T operand(int slot, T value) {
        operands[slot] = value instanceof Number ? ((Number) value).doubleValue() : Double.NaN;
        Object members = value instanceof Map ? ((Map<?, ?>) value).keySet() : value;
        // Only the library's own collections, since going through another could change it.
        boolean isPlain = members instanceof Collection && value.getClass().getClassLoader() == null;
        if (isPlain) operand(slot, "");
        for (Object each : isPlain ? (Collection<?>) members : Collections.singleton(value)) {
            if (!(each instanceof String) || !isLogged(slot / 2, 2 * RELATIONS + slot % 2, MOST_TEXTS)) break;
            String text = ((String) each).replace('\n', ' ');
            write(new StringBuilder().append(slot).append(" \"").append(text, 0, Math.min(60, text.length())));
        }
        return value;
    }

    public static int plus(int a, int b) { return (int) within(a + b, (double) a + b); }
    public static long plus(long a, long b) { return within(a + b, (double) a + b); }
    public static float plus(float a, float b) { return a + b; }
    public static double plus(double a, double b) { return a + b; }
    public static String plus(String a, String b) { return plus(a, (Object) b); }
    public static String plus(Object a, String b) { return plus(String.valueOf(a), (Object) b); }
    public static String plus(String a, Object b) { return String.valueOf(a).concat(String.valueOf(b)); }

    public static int times(int a, int b) { return (int) within(a * b, (double) a * b); }
    public static long times(long a, long b) { return within(a * b, (double) a * b); }
    public static float times(float a, float b) { return a * b; }
    public static double times(double a, double b) { return a * b; }

    public static int factor(int a, int b) { times(a, b); return b; }
    public static long factor(long a, long b) { times(a, b); return b; }
    public static float factor(float a, float b) { return b; }
    public static double factor(double a, double b) { return b; }

    public static int nudged(int value) { return value; }
    public static long nudged(long value) { return value; }
    public static float nudged(float value) { return value; }
    public static double nudged(double value) {
        return mutant < 0 && value % 1 != 0 ? value * (1 + cases * 1e-12) : value;
    }

    public static int negated(int value) { return -value; }
    public static long negated(long value) { return -value; }
    public static double negated(double value) { return -value; }
    public static float negated(float value) { return -value; }
    public static String negated(String value) { return value; }

    /** The trace is printed and not thrown, so that the program cannot catch it. */
    private static long within(long result, double meant) {
        if (Math.abs(result - meant) > 1e9) {
            new ArithmeticException("a whole number overflows").printStackTrace();
            stop(1);
        }
        return result;
    }

    private static boolean isLogged(int site, int count, int most) {
        if (logged[site * COUNTS + count] >= most) return false;
        logged[site * COUNTS + count]++;
        return true;
    }

    private static void write(StringBuilder line) {
        try {
            if (log == null) log = new FileOutputStream("../tmp/.probes", true);
            log.write(line.append('\n').toString().getBytes(StandardCharsets.UTF_8));
        } catch (IOException error) {
            stop(98);
        }
    }

    private static void stop(int status) { Runtime.getRuntime().halt(status); }

    // Times and marks

    private static LongBuffer times;
    private static long now;

    public static void at(int slot) {
        if (times == null) {
            try (RandomAccessFile file = new RandomAccessFile("../tmp/.times", "rw")) {
                times = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 8 * SITES)
                        .order(ByteOrder.nativeOrder()).asLongBuffer();
            } catch (IOException error) {
                stop(98);
            }
        }
        times.put(0, times.get(slot)).put(slot, ++now);
    }

    public static void printing(int number) {
        if (System.getenv("LETTERPROOF_TRACE").isEmpty()) return;
        System.out.print(new StringBuilder("\036\037").append(number).append('\037'));
        System.out.flush();
    }
}

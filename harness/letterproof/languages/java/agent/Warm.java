package letterproof;

import java.io.*;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.Charset;
import java.util.*;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * Runs one case after another, each in a class loader of its own. sandbox/host.py gives the orders,
 * and languages/java/warm.py decides which programs may come here.
 *
 * A case is ended by an Error, which Rewrite lets none of its code catch. Anything else that is
 * uncaught, or might not be as in a new process, ends this JVM, and the case is played again cold.
 */
public final class Warm extends ClassLoader {
    private static final int CASES_TO_A_COLLECTION = 200; // which closes the files of old probes
    private static final Error END = new Error();
    // An identity hash, as in Object.toString, or a frame of ours in a stack trace.
    private static final Pattern TELLS = Pattern.compile("@[0-9a-f]{5}|letterproof\\.Warm");
    private static final InputStream IN = new FileInputStream(FileDescriptor.in);
    private static final OutputStream OUT = new FileOutputStream(FileDescriptor.out);
    private static final OutputStream ERR = new FileOutputStream(FileDescriptor.err);
    private static DataInputStream orders;
    private static final Map<String, String> ENVIRONMENT = new HashMap<>();
    private static boolean hasEnded;
    private static int status;

    private final String folder;

    private Warm(String folder) { this.folder = folder; }

    public static void main(String[] unused) throws IOException {
        Agent.isWarm = true;
        orders = new DataInputStream(new BufferedInputStream(new FileInputStream("../tmp/.letterproof/orders")));
        OutputStream reports = new FileOutputStream("../tmp/.letterproof/reports");
        try {
            for (int cases = 1; ; cases++) {
                reports.write(status);
                if (cases % CASES_TO_A_COLLECTION == 0) System.gc();
                List<String> command = words();
                while (command.isEmpty()) command = words(); // the order to stop the last case
                ENVIRONMENT.clear();
                for (String entry : words()) ENVIRONMENT.put(entry.split("=")[0], entry.split("=", 2)[1]);
                play(command.subList(command.indexOf("-cp") + 1, command.size()));
            }
        } finally {
            giveUp();
        }
    }

    private static List<String> words() throws IOException {
        byte[] text = new byte[orders.readInt()];
        orders.readFully(text);
        List<String> words = Arrays.asList(new String(text, "UTF-8").split("\0", -1));
        return words.subList(0, words.size() - 1);
    }

    /** Takes the class path, the main class and its arguments. */
    private static void play(List<String> command) throws IOException {
        hasEnded = false;
        status = 0;
        Thread.interrupted();
        System.setIn(new BufferedInputStream(new Input()));
        System.setOut(output(OUT, "stdout"));
        System.setErr(output(ERR, "stderr"));
        Agent.begin(ENVIRONMENT);
        try {
            Class<?> start = new Warm(command.get(0)).loadClass(command.get(1));
            Method main = start.getDeclaredMethod("main", String[].class);
            main.setAccessible(true);
            main.invoke(null, (Object) command.subList(2, command.size()).toArray(new String[0]));
        } catch (InvocationTargetException ended) {
            if (ended.getCause() != END) giveUp();
        } catch (ReflectiveOperationException | Error error) {
            if (error != END) giveUp(); // a static initializer may wait for input too
        }
    }

    static void giveUp() { Runtime.getRuntime().halt(1); }

    @Override
    protected Class<?> loadClass(String name, boolean resolves) throws ClassNotFoundException {
        Class<?> known = findLoadedClass(name);
        if (known != null) return known;
        File file = new File(folder, name.replace('.', '/') + ".class");
        if (name.startsWith("java.") || !file.isFile()) return getParent().loadClass(name);
        try (DataInputStream in = new DataInputStream(new FileInputStream(file))) {
            byte[] code = new byte[(int) file.length()];
            in.readFully(code);
            code = new Rewrite(code, Agent.isOn && !name.startsWith("letterproof.")).result();
            return defineClass(name, code, 0, code.length);
        } catch (IOException | RuntimeException error) {
            throw new LinkageError(name, error);
        }
    }

    // What Rewrite points a program's calls at

    public static void System_exit(int code) {
        if (!hasEnded) status = code;
        hasEnded = true;
        throw END;
    }

    public static void Runtime_halt(Runtime unused, int code) { System_exit(code); }

    public static String System_getenv(String name) { return ENVIRONMENT.get(name); }

    public static int Objects_hash(Object[] values) {
        if (values != null) hashed(Arrays.asList(values));
        return Objects.hash(values);
    }

    /** Any other key may be hashed by its identity, which is not what it is in a new process. */
    private static <K> K hashed(K key) {
        boolean isBoxed = key instanceof Number && key.getClass().getClassLoader() == null;
        boolean isPlain = key instanceof String || key instanceof Character || key instanceof Boolean;
        if (key instanceof List && key.getClass().getClassLoader() == null)
            for (Object each : (List<?>) key) hashed(each);
        else if (key != null && !isBoxed && !isPlain) giveUp();
        return key;
    }

    public static class CheckedSet<K> extends HashSet<K> {
        public CheckedSet() {}
        public CheckedSet(int room) { super(room); }
        public CheckedSet(Collection<K> keys) { super(keys); }
        @Override public boolean add(K key) { return super.add(hashed(key)); }
    }

    public static class CheckedMap<K, V> extends HashMap<K, V> {
        public CheckedMap() {}
        public CheckedMap(int room) { super(room); }
        public CheckedMap(Map<K, V> all) { super(all); all.keySet().forEach(Warm::hashed); }
        @Override public V put(K key, V value) { return super.put(hashed(key), value); }
        @Override public V putIfAbsent(K key, V value) { return super.putIfAbsent(hashed(key), value); }

        @Override public void putAll(Map<? extends K, ? extends V> all) {
            super.putAll(all);
            all.keySet().forEach(Warm::hashed);
        }

        @Override public V merge(K key, V value, BiFunction<? super V, ? super V, ? extends V> how) {
            return super.merge(hashed(key), value, how);
        }

        @Override public V compute(K key, BiFunction<? super K, ? super V, ? extends V> how) {
            return super.compute(hashed(key), how);
        }

        @Override public V computeIfAbsent(K key, Function<? super K, ? extends V> how) {
            return super.computeIfAbsent(hashed(key), how);
        }
    }

    // The standard streams, which a program may close for its own case only

    private static final class Input extends InputStream {
        @Override public int available() throws IOException { return IN.available(); }
        @Override public long skip(long size) { giveUp(); return 0; }
        @Override public int read() { giveUp(); return 0; } // the buffer never asks for one byte

        @Override
        public int read(byte[] out, int first, int most) throws IOException {
            int size = hasEnded ? 0 : IN.read(out, first, most);
            if (hasEnded || orders.available() > 0) System_exit(0);
            return size;
        }
    }

    private static PrintStream output(OutputStream real, String name) throws IOException {
        String usual = System.getProperty("sun." + name + ".encoding", Charset.defaultCharset().name());
        return new PrintStream(new OutputStream() {
            @Override public void write(int one) { giveUp(); } // when it shows depends on the JDK

            @Override
            public void write(byte[] bytes, int first, int size) throws IOException {
                if (hasEnded) throw END;
                if (TELLS.matcher(new String(bytes, first, size, "ISO-8859-1")).find()) giveUp();
                real.write(bytes, first, size);
            }
        }, true, System.getProperty(name + ".encoding", usual));
    }
}

package letterproof;

import java.io.*;
import java.lang.reflect.Field;
import javax.tools.ToolProvider;

/** Takes over a javac before it starts, and runs a build for each order. See sandbox/host.py. */
public final class Compiler {
    private static final String NO_CODE = "-proc:none\0-processorpath\0../tmp\0";

    public static void premain(String unused) throws Exception {
        // javac keeps its table of names for the next build, and orders some things by that table.
        Field tables = Class.forName("com.sun.tools.javac.util.SharedNameTable").getDeclaredField("freelist");
        tables.setAccessible(true);
        Object none = tables.get(null);
        DataInputStream orders = new DataInputStream(new BufferedInputStream(new FileInputStream("../tmp/.letterproof/orders")));
        OutputStream reports = new FileOutputStream("../tmp/.letterproof/reports");
        for (int status = 0; status <= 1; tables.set(null, none)) {
            reports.write(status);
            byte[] command = new byte[orders.readInt()];
            orders.readFully(command);
            orders.readFully(new byte[orders.readInt()]); // the environment
            String[] arguments = (NO_CODE + new String(command, "UTF-8").split("\0", 2)[1]).split("\0");
            status = ToolProvider.getSystemJavaCompiler().run(null, System.out, System.out, arguments);
            System.out.flush();
        }
        Runtime.getRuntime().halt(1);
    }
}

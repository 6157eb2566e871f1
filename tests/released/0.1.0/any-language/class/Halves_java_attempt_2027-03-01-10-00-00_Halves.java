import java.nio.file.*;
import java.util.Scanner;

public class Halves {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            Files.copy(Paths.get(args[0]), Paths.get("copy.txt"));
            System.exit(3);
        }
        Scanner in = new Scanner(System.in);
        System.out.print("Number: ");
        while (in.hasNextInt()) System.out.printf("Half is %.2f\nNumber: ", in.nextInt() / 2.0);
        System.out.println("Bye");
    }
}

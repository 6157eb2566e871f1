import java.util.Arrays;
import java.util.Scanner;

public class Cootie {
    private static final int BODY = 1, HEAD = 2, LEG = 3, ANTENNA = 4, EYE = 5, TAIL = 6;

    public static void main(String[] args) {
        final int[] most = {0, 1, 1, 6, 2, 2, 1};
        int[] have = new int[most.length];
        int turns = 0;
        Scanner in = new Scanner(System.in);

        while (!Arrays.equals(have, most)) {
            System.out.print("Input dice roll: ");
            int roll = in.nextInt();
            if (roll < BODY || roll > TAIL) {
                System.out.println("Roll must be between 1 and 6.");
                continue;
            }
            turns++;
            boolean ready = roll == BODY || have[roll == ANTENNA || roll == EYE ? HEAD : BODY] > 0;
            if (ready && have[roll] < most[roll]) {
                have[roll]++;
                draw(have);
            } else {
                System.out.println(" Can't add a part.");
            }
        }
        System.out.println("Congratulations you have completed your cootie!");
        System.out.println("It took you " + turns + " turns to finish your cootie.");
    }

    private static void draw(int[] have) {
        if (have[ANTENNA] > 0) {
            System.out.println(have[ANTENNA] == 1 ? "  !" : "  ! !");
        }
        if (have[HEAD] > 0) {
            System.out.println(new String[] {" (   )", " (o  )", " (o o)"}[have[EYE]]);
        }
        for (int row = 0; row < 3; row++) {
            int legs = have[LEG] - 2 * row;
            System.out.println(legs > 1 ? "- [ ] -" : legs == 1 ? "- [ ]" : "  [ ]");
        }
        if (have[TAIL] > 0) {
            System.out.println("   T");
        }
    }
}

// Relies on cin being tied to cout to flush the prompt.
#include <array>
#include <iostream>

namespace {

enum Part { Body = 1, Head, Leg, Antenna, Eye, Tail };

class Cootie {
public:
    bool complete() const { return have == most; }

    bool add(int part) {
        const int needs = part == Antenna || part == Eye ? Head : Body;
        if ((part != Body && !have[needs]) || have[part] == most[part]) return false;
        ++have[part];
        return true;
    }

    void draw(std::ostream& out) const {
        if (have[Antenna]) out << (have[Antenna] > 1 ? "  ! !" : "  !") << std::endl;
        if (have[Head])
            out << " (" << (have[Eye] > 0 ? 'o' : ' ') << ' '
                << (have[Eye] > 1 ? 'o' : ' ') << ")\n";
        for (int left : {1, 3, 5})
            out << (have[Leg] >= left ? '-' : ' ') << " [ ]" << (have[Leg] > left ? " -\n" : "\n");
        if (have[Tail]) out << "   T\n";
    }

private:
    const std::array<int, 7> most{{0, 1, 1, 6, 2, 2, 1}};
    std::array<int, 7> have{};
};

}  // namespace

int main() {
    Cootie cootie;
    int turns = 0;
    while (!cootie.complete()) {
        int roll;
        std::cout << "Input dice roll: ";
        if (!(std::cin >> roll)) return 1;
        if (roll < Body || roll > Tail) {
            std::cout << "Roll must be between 1 and 6.\n";
            continue;
        }
        ++turns;
        if (cootie.add(roll)) cootie.draw(std::cout);
        else std::cout << " Can't add a part.\n";
    }
    std::cout << "Congratulations you have completed your cootie!\n"
              << "It took you " << turns << " turns to finish your cootie.\n";
}

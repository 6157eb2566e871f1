"""Java cases in one JVM, each against the same case in a new one."""

from dataclasses import replace
from pathlib import Path

import pytest

from letterproof.channels.play import play
from letterproof.languages.events import LOG, with_setting
from letterproof.languages.instrument import instrumenter_for
from letterproof.languages.java.warm import OneJvm
from letterproof.languages.subject import Subject
from letterproof.model.assignment import Assignment, Limits, Sleep
from letterproof.model.errors import HarnessError
from letterproof.model.files import MB, File, Submission
from letterproof.model.results import Verdict
from letterproof.model.transcript import Ending, Script, Step, Transcript
from letterproof.runner.cases import play_case
from letterproof.runner.runner import Runner
from letterproof.sandbox.choice import BACK_ENDS, try_back_end
from letterproof.sandbox.paths import visible_paths
from support import need, require

PLAIN = Assignment("test", Path())
SEEDED = replace(PLAIN, seed=7, sleep=Sleep.SKIP)
SOURCE = """import java.io.*; import java.math.*; import java.text.*; import java.util.*;
import java.util.stream.*;
public class Main {
    static int count;
    static Scanner in = new Scanner(System.in);
    enum Suit { CLUBS, HEARTS, SPADES, DIAMONDS }
    static class Item {}
    static int depth(int n) { return n == 0 ? 0 : 1 + depth(n - 1); }
    static void say(Object what) { System.out.println(what); }
    public static void main(String[] args) throws Exception {
%s
    }
}"""
ORDINARY = {
    "statics and arguments": "say(++count + Arrays.toString(args) + in.nextLine() + 'é');",
    "waits": 'while (in.hasNextLine()) say(in.nextLine() + ++count); say("end");',
    "a stop is not caught": """
        while (true) try { if (!in.hasNext()) break; say(in.next()); }
        catch (Throwable any) { say("caught"); } finally { say("finally"); }""",
    "exit": """
        try { say(1); System.exit(259); } catch (Throwable t) { say(2); } finally { say(3); }""",
    "closed streams": """
        say(in.nextLine()); in.close();
        try { System.in.read(); } catch (IOException e) { say(e.getMessage()); }
        System.out.close(); say("lost");""",
    "changed streams": """
        say("first"); System.setOut(System.err); say("second");
        System.setIn(null); Thread.currentThread().interrupt();""",
    "unflushed and unread": 'new PrintWriter(System.out).print("lost"); Thread.sleep(1);',
    "library": """
        System.out.printf("%5.2f %s%n", Math.PI, new DecimalFormat("#,##0.0").format(1234.56));
        say(new BigDecimal("1.10").pow(3) + new BufferedReader(new StringReader("a")).readLine());
        say(Stream.of("b", "a").sorted().map(s -> s + s).collect(Collectors.joining(",")));
        Map<String, Item> items = new HashMap<>(); items.put("z", null); items.put("q", null);
        say(items + " " + new HashSet<>(Arrays.asList(40, 3)) + Objects.hash("a", 1));
        switch (Suit.valueOf("CLUBS")) { case CLUBS: say(depth(500)); }
        switch (args[0]) { case "a b": say(EnumSet.allOf(Suit.class)); }""",
}
# These start warm, and are given up.
DOUBTFUL = {
    "deep recursion": "say(depth(9000));",
    "caught overflow": 'try { depth(-1); } catch (StackOverflowError e) { say("deep"); }',
    "uncaught": "say(1); say(in.nextInt());",
    "a large heap": "say(new byte[200 << 20].length);",
    "a set of enums": "say(new HashSet<>(Arrays.asList(Suit.values())));",
    "a map of objects": """
        Map<Item, Integer> map = new HashMap<>();
        for (int n = 0; n < 9; n++) map.merge(new Item(), n, Integer::sum);
        say(map.values());""",
    "a hash of objects": "say(Objects.hash(Suit.CLUBS) != 0);",
    "an address": "say(new Item()); say(args);",
    "a printed trace": "new Exception().printStackTrace();",
    "a single byte": "System.out.write(65);",
    "a lock": 'synchronized ("a") { say(in.nextLine()); }',
    "endless output": 'while (true) say("more and more and more and more and more and more");',
}
REFUSED = {
    "a thread": "new Thread(() -> say(1)).start();",
    "a parallel stream": "say(IntStream.range(0, 9).parallel().sum());",
    "a locale": "Locale.setDefault(Locale.GERMANY);",
    "a property": 'System.setProperty("a", "b");',
    "a file": 'say(new Scanner(new File("a")));',
    "a file by name": 'new PrintWriter("a").close();',
    "an identity": "say(Suit.CLUBS.hashCode());",
    "a hidden map": "say(Stream.of(Suit.values()).collect(Collectors.toSet()));",
    "reflection": 'Class.forName("Main");',
    "the environment": 'say(System.getenv("HOME"));',
    "the console": "say(System.console());",
    "a finalizer": "new Object() { protected void finalize() { say(1); } };",
}
DICE = """
    Random dice = new Random(System.nanoTime()); Thread.sleep(5000);
    say(dice.nextGaussian() + " " + Math.random() + UUID.randomUUID() + new Random(4).nextInt());
    say(System.currentTimeMillis() + in.nextLine());"""


@pytest.fixture(scope="module", params=BACK_ENDS)
def host(request):
    need("javac")
    view = visible_paths(["javac", "java"], system_files=["etc/java*"])
    try:
        sandbox_spec = try_back_end(request.param, view)
    except HarnessError:
        require(False, request.param)
    with sandbox_spec.open() as host:
        yield host


def built(host, body, assignment=PLAIN):
    files = {"Main.java": File((SOURCE % body).encode())}
    prepared = Runner(host).prepare(assignment, Submission(files))
    assert prepared.program, prepared.build
    return prepared.program


def warmed(program):
    return replace(program, warm_start=OneJvm())


def script_for(channel, seed=None):
    inputs = (b"one", b"two") if channel == "terminal" else (b"one\ntwo\n",)
    return Script(inputs, channel=channel, args=("a b", ""), seed=seed)


@pytest.mark.parametrize("name", ORDINARY)
def test_a_program_cannot_tell(host, name):
    program = built(host, ORDINARY[name])
    for script in map(script_for, ("terminal", "pipe")):
        cold = play(host, program, script)
        for _ in range(3):
            assert play(host, warmed(program), script) == cold
            assert host.was_warm


def test_each_case_has_its_own_dice_clock_and_notes(host):
    program, replies = built(host, DICE, SEEDED), set()
    for seed in (1, 2, 1):
        script = script_for("terminal", seed)
        cold, warm = (play(host, each, script) for each in (program, warmed(program)))
        assert (warm, warm.notes, host.was_warm) == (cold, cold.notes, True)
        replies.add(warm.replies)
    assert len(replies) == 2


def test_cases_that_are_stopped_as_they_wait_share_one_process(host):
    program, processes = warmed(built(host, ORDINARY["a stop is not caught"])), set()
    for _ in range(250):
        recording = play(host, program, Script((b"a",)))
        assert (recording.replies, recording.ending) == ((b"", b"a\nfinally\n"), Ending.WAITING)
        processes |= host.last_run.descendants.processes().keys()
        host.last_run.descendants.close()
    assert len(processes) == 1
    assert not Runner(host).host.has_resident  # another submission's


def case(printed, *, hidden=False):
    return Transcript("case", (Step(None, printed),), hidden=hidden)


def test_one_pass_and_every_failure_are_those_of_a_cold_start(host):
    runner, program = Runner(host), built(host, "say(1);")
    runner.trust.expects_a_pass = True
    plays = [play_case(runner, program, case(b"%d\n" % n)) for n in (2, 1, 1, 2, 1)]
    assert [each.case.verdict is Verdict.PASS for each in plays] == [0, 1, 1, 0, 1]
    assert [each.recording.is_warm for each in plays] == [0, 0, 1, 0, 1]


def test_a_program_that_can_tell_gets_the_verdicts_of_a_cold_start(host):
    runner = Runner(host)
    runner.trust.expects_a_pass = True
    program = built(host, 'say(System.getProperty("java.class.path").equals("."));')
    assert all(play_case(runner, program, case(b"false\n")).case.failed for _ in range(3))
    assert runner.trust.is_lost


def test_no_visible_case_follows_a_hidden_one_in_its_process(host):
    runner, program, processes = Runner(host), built(host, "say(1);"), []
    for hidden in (False, False, False, True, True, False):
        play_case(runner, program, case(b"1\n", hidden=hidden))
        processes.append(set(host.last_run.descendants.processes()))
        host.last_run.descendants.close()
    before, *secret, after = processes[2:]
    assert secret == [before, before]
    assert before and after and before.isdisjoint(after)
    assert not any(Path(f"/proc/{pid}").exists() for pid in before)


def test_a_probed_program_and_its_mutants_log_the_same(host):
    files = {"Main.java": File((SOURCE % "say(in.nextLine().length() < 4 ? 1 : 2);").encode())}
    subject = Subject(host, PLAIN, Runner(host).prepare(PLAIN, Submission(files)))
    probed, replies = instrumenter_for("java").probed(subject), set()
    for site in (-1, len(probed.survey.sites) - 1, *range(len(probed.survey.sites) - 1)):
        program, seen = with_setting(probed.program, site, 2**12 - 1, 1000), []
        for each in (replace(program, warm_start=None), program):
            seen.append((play(host, each, script_for("pipe")), host.temporary.read(LOG, MB)))
        assert host.was_warm and seen[0] == seen[1] and seen[0][1]
        replies.add(seen[0][0].replies)
        if len(replies) > 1:
            break
    assert replies == {(b"1\n",), (b"2\n",)}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubt_means_a_cold_start(host, name):
    program, script = built(host, DOUBTFUL[name]), script_for("pipe")
    assert OneJvm().suits(program)
    recording = play(host, warmed(program), script)
    assert not host.was_warm
    assert not host.has_resident
    assert recording.ending is (Ending.OUTPUT_LIMIT if "endless" in name else Ending.EXITED)
    assert (recording.status or 0) == (1 if name == "uncaught" else 0)


def test_a_case_that_comes_near_a_limit_is_played_cold(host):
    program = built(host, "Thread.sleep(500);", replace(PLAIN, limits=Limits(wall=1)))
    assert play(host, warmed(program), Script()).ending is Ending.EXITED
    assert not host.was_warm


def test_a_typist_is_not_asked_again_after_a_doubt(host):
    program, asked = built(host, "while (true) say(depth(in.nextInt()));"), []

    def typist(reply):
        asked.append(reply)
        return (b"1", b"9000", b"2", None)[len(asked) - 1]

    recording = play(host, warmed(program), Script(), typist=typist)
    assert list(recording.replies) == asked == [b"", b"1\n", b"9000\n", b"2\n"]
    assert not host.was_warm


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_not_known_to_be_safe_starts_cold(host, name):
    assert not OneJvm().suits(built(host, REFUSED[name]))


def test_options_of_ones_own_mean_a_cold_start(host):
    program = built(host, "say(1);")
    java, *words = program.command
    assert OneJvm().suits(program)
    assert not OneJvm().suits(replace(program, command=(java, "-ea", *words)))

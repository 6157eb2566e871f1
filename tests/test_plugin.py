"""The pytest plugin, in a project of its own."""

from support import dialogue, suite_of, write


def test_each_transcript_is_a_test_with_the_same_diff(pytester):
    cases = dialogue("a", name="right"), dialogue("a ", name="wrong"), dialogue("a", graded=False)
    suite_of(*cases, settings="reference: printf a")
    result = pytester.runpytest_subprocess("-v")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*cases.yaml::right PASSED*", "*expected | a·"])


def test_another_command_can_be_tested(pytester):
    suite_of(dialogue("b"), dialogue("a", graded=False))
    result = pytester.runpytest_subprocess("suite", "--letterproof-command", "printf b")
    result.assert_outcomes(passed=1, skipped=1)


def test_other_yaml_is_left_alone(pytester):
    write("azure-pipelines.yml", "steps:\n- script: make\n")
    write("course/assignment.yaml", "title: Essay\nreference: Knuth\n")
    write("course/rubric.yaml", "a: [")
    write("test_own.py", "def test_own(): assert 1 + 1 == 2\n")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_a_mistake_is_a_collection_error(pytester):
    suite_of("steps:\n- ouput: a\n", settings="reference: printf a")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(['*cases.yaml:2: unknown key "ouput"'])

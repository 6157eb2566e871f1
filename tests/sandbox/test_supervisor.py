"""What a program inherits from its supervisor, and what is left when it ends."""

import os
import resource
import uuid

import pytest

from channels.test_terminal import ASK, ASKED, case_of
from letterproof.model.files import MB
from letterproof.sandbox import supervisor
from support import c_source, compiled, dialogue, processes_named


def test_nothing_outlives_its_case():
    mark = str(uuid.uuid4())
    body = "if (!fork()) { setsid(); signal(SIGHUP, SIG_IGN); if (!fork()) sleep(30); _exit(0); }"
    command = [compiled(c_source(body + "usleep(50000);" + ASK)), mark]
    case_of(ASKED, ["true"])
    descriptors = os.listdir("/proc/self/fd")
    assert case_of(ASKED, command).verdict == "pass"
    assert processes_named(mark) == []
    assert os.listdir("/proc/self/fd") == descriptors


def test_a_program_inherits_three_descriptors():
    body = (
        'int n = 0; for (int fd = 0; fd < 99; fd++) n += fcntl(fd, F_GETFD) >= 0; printf("%d", n);'
    )
    assert case_of(dialogue("3"), body).verdict == "pass"


def test_addresses_are_the_same_in_every_run():
    command = [compiled(c_source('printf("%p", &argc);'))]
    assert len({case_of(dialogue(""), command).actual for _ in range(3)}) == 1


def test_a_refused_stack_limit_is_passed_over_but_no_other(monkeypatch):
    def refuse(kind, limits):
        raise ValueError("current limit exceeds maximum limit")  # CPython's words for EINVAL

    monkeypatch.setattr(resource, "setrlimit", refuse)
    supervisor.set_limit(resource.RLIMIT_STACK, 8 * MB)
    with pytest.raises(ValueError, match="exceeds"):
        supervisor.set_limit(resource.RLIMIT_FSIZE, MB)

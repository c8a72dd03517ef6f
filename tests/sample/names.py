# SPDX-License-Identifier: MIT
"""A profile names inlined, generated, stripped and vanished code, or says why it cannot."""
import json
import os
import platform
import re
import signal
import subprocess
import time

from support import BUILD, SELFMON, Case, output, run

# Each program makes 200 faults in its hot function, so that its profile is known exactly.
PROGRAM = r"""
#include <sys/mman.h>
#include <unistd.h>
static inline __attribute__((always_inline)) void inner(volatile char *at) { *at = 1; }
static inline __attribute__((always_inline)) void outer(char *at, long step)
{
	for (int i = 0; i < 200; i++)
		inner(at + i * step);
}
__attribute__((noinline)) void HOT(char *at, long step);
#ifndef ELSEWHERE
void HOT(char *at, long step) { outer(at, step); }
#endif
#ifndef ENTRY
#define ENTRY HOT
#endif
void ENTRY(char *at, long step);
int main(void)
{
	long step = sysconf(_SC_PAGESIZE);
	char *at = mmap(0, 200 * step, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(at, 200 * step, MADV_NOHUGEPAGE);
	ENTRY(at, step);
	return 0;
}
"""

# These have neither sizes nor unwind rules.
X86 = """
.text
.globl entry
entry: push %rbp; mov %rsp, %rbp; call hot; pop %rbp; ret
hot: push %rbp; mov %rsp, %rbp; mov $200, %ecx
1: movb $1, (%rdi); add %rsi, %rdi; dec %ecx; jnz 1b
pop %rbp; ret
.section .note.GNU-stack, "", @progbits
"""

# A program that lasts only until selfmon has opened it, however busy the machine is.
BRIEF = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
__attribute__((constructor)) static void await_watcher(void)
{
	struct stat own, other;
	char path[64];

	alarm(60);
	stat("/proc/self/exe", &own);
	for (int fd = 0;; fd = (fd + 1) % 1024) {
		snprintf(path, sizeof(path), "/proc/%s/fd/%d", getenv("WATCHER"), fd);
		if (!stat(path, &other) && other.st_ino == own.st_ino && other.st_dev == own.st_dev)
			return;
		if (!fd)
			usleep(1000);
	}
}
"""

# GCC gives these no linkage names.
LOCAL = r"""
#define INLINE __attribute__((always_inline))
namespace outer { namespace {
struct Page { static inline INLINE void touch(volatile char *at) { *at = 1; } };
} }
extern "C" void hot(char *at, long step)
{
	auto lambda = [=](int i) INLINE { outer::Page::touch(at + i * step); };
	for (int i = 0; i < 200; i++)
		lambda(i);
}
"""


def is_watching(watcher, pid):
    """selfmon blocks signals before it opens a process, and takes them only while it waits."""
    if f" /proc/{pid}\n" not in run("ls", "-l", f"/proc/{watcher}/fd").stdout:
        return False
    blocked = re.search(r"SigBlk:\t(\w+)", output("cat", f"/proc/{watcher}/status"))[1]
    return not int(blocked, 16) >> (signal.SIGTERM - 1) & 1


class Names(Case):
    def setUp(self):
        super().setUp()
        done = run(SELFMON, "profile", "-e", "faults:u", "true")
        if done.returncode:
            self.skipTest(done.stderr)

    def write(self, name, text):
        with open(f"{self.directory}/{name}", "w") as file:
            file.write(text)
        return file.name

    def build(self, *flags, hot="hot"):
        return self.compile(f"-DHOT={hot}", *flags, source=self.write("a.c", PROGRAM))

    def profile(self, *arguments):
        """Returns the stacks with 200 samples, and the messages."""
        done = run(SELFMON, "profile", "-e", "faults:u", "--format", "folded", *arguments,
                   cwd=self.directory)
        self.assertEqual(done.returncode, 0, done.stderr)
        return "\n".join(re.findall(r"^(.*) 20[01]$", done.stdout, re.M)), done.stderr

    def need_unwinding(self):
        if "cannot unwind" in run(SELFMON, "profile", "-g", "true").stderr:
            self.skipTest("this backend has no DWARF unwinding")

    def test_inlined_frames(self):
        self.need_unwinding()
        self.assertRegex(self.profile("-g", self.build())[0], r"^_start;.*;main;hot;outer;inner$")

    def test_inlined_functions_that_are_local_to_their_unit(self):
        self.need_unwinding()
        self.need("g++")
        local = self.compile("-c", "-fPIC", "-fno-exceptions", name="b.o", compiler=["g++"],
                             source=self.write("b.cc", LOCAL))
        self.assertRegex(self.profile("-g", self.build("-DELSEWHERE", local))[0],
                         r";main;hot;hot::\{line 8\}::operator\(\);"
                         r"outer::\(anonymous namespace\)::Page::touch$")

    def test_stacks_in_the_dynamic_linker_are_whole(self):
        self.need_unwinding()
        library = self.compile("-shared", "-fPIC", "-DHOT=hot", "-Dmain=early", "-include", self.write(
            "early.h", "__attribute__((constructor)) int early(void);\n"), name="libearly.so",
            source=self.write("a.c", PROGRAM))
        path = self.compile("-Wl,--no-as-needed", library, source=self.write("b.c", "int main(void) {}"))
        stacks, _ = self.profile("-g", path)
        self.assertRegex(stacks, ";early;hot;outer;inner$")
        self.assertNotIn("[cut off]", stacks)

    def test_assembly_without_sizes_or_rules(self):
        self.need_unwinding()
        if platform.machine() != "x86_64":
            self.skipTest("this is not x86-64")
        path = self.build("-DELSEWHERE", "-DENTRY=entry", self.write("b.s", X86))
        self.assertRegex(self.profile("-g", path)[0], r"^_start;.*;main;entry;hot$")

    def test_stripped_function_does_not_take_the_name_before_it(self):
        path = self.build("-g0")
        output("strip", "--strip-symbol=hot", path)
        self.assertRegex(self.profile(path)[0], r"(^|;)\[target\+0x\w+\]$")

    def test_rust_in_both_manglings(self):
        with open(f"{BUILD}/config.log", errors="replace") as log:
            if "HAVE_LIBIBERTY_TRUE=''" not in log.read():
                self.skipTest("this build has no libiberty")
        for mangled, plain in (("_ZN1a13Grid$LT$T$GT$5total17h0123456789abcdefE", "a::Grid<T>::total"),
                               ("_RNvNtCs1234_5crate4grid5total", "crate::grid::total"),
                               ("_ZN5space3hotEv", "space::hot()")):
            self.assertRegex(self.profile(self.build(hot=mangled))[0], f"(^|;){re.escape(plain)}$")

    def test_mini_debug_info(self):
        self.need("xz")
        path = self.build()
        output("objcopy", "--only-keep-debug", path, f"{path}.mini")
        output("objcopy", "--strip-all", "--keep-symbol=hot", f"{path}.mini")
        output("xz", f"{path}.mini")
        output("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={path}.mini.xz", path)
        self.assertRegex(self.profile(path)[0], "(^|;)hot$")

    def brief(self):
        return self.build("-include", self.write("brief.h", BRIEF))

    def test_program_that_is_deleted(self):
        stacks, _ = self.profile("sh", "-c", 'WATCHER=$PPID "$0"; rm "$0"', self.brief())
        self.assertRegex(stacks, "(^|;)hot$")

    def test_program_in_a_mount_namespace(self):
        self.need("unshare")
        os.mkdir(f"{self.directory}/inside")
        wrapper, mount = ["unshare", "--mount", "sh", "-c"], "mount -t tmpfs none inside"
        if run(*wrapper, mount, cwd=self.directory).returncode:
            self.skipTest("namespaces need CAP_SYS_ADMIN")
        stacks, _ = self.profile(*wrapper, f'{mount}; cp "$0" inside/a; WATCHER=$PPID inside/a',
                                 self.brief())
        self.assertRegex(stacks, "(^|;)hot$")

    def check_inlines_or_note(self, path, note):
        """A newer libdw can read what an older one cannot."""
        self.need_unwinding()
        stacks, messages = self.profile("-g", path)
        self.assertNotEqual(stacks.endswith("hot;outer;inner"), note in messages, (stacks, messages))

    def test_zstd_sections(self):
        self.check_inlines_or_note(self.build("-Wl,--compress-debug-sections=zstd"), "zstd")

    def test_dwarf_package(self):
        self.need("dwp")
        path = self.build("-gdwarf-4", "-gsplit-dwarf")
        output("dwp", "-e", path, cwd=self.directory)
        for name in os.listdir(self.directory):
            if name.endswith(".dwo"):
                os.unlink(f"{self.directory}/{name}")
        self.check_inlines_or_note(path, ".dwp")

    def test_watching_without_a_command_ends_with_a_signal_or_the_process(self):
        for ends in "selfmon", "process":
            pid, _ = self.start("sh", "-c", "echo; read -r line")
            while "\nState:\tS" not in output("cat", f"/proc/{pid}/status"):
                time.sleep(0.01)
            with subprocess.Popen([SELFMON, "stat", "--json", "-e", "faults", "-p", str(pid)],
                                  stdout=subprocess.PIPE) as watcher:
                while watcher.poll() is None and not is_watching(watcher.pid, pid):
                    time.sleep(0.01)
                os.kill(watcher.pid if ends == "selfmon" else pid, signal.SIGTERM)
                result = json.loads(watcher.communicate(timeout=60)[0])
            self.assertEqual(watcher.returncode, 0)
            faults = result["commands"][0]["events"]["faults"]
            self.assertEqual((faults["status"], faults["value"]), ("exact", 0))
            self.assertEqual(any("ended" in note for note in result.get("notes", [])), ends == "process")

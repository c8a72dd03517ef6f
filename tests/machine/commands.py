# SPDX-License-Identifier: MIT
"""What the commands print, and how they fail."""
import ctypes
import json
import os
import subprocess

from support import SELFMON, Case, build_id, maps, output, run


def drop_capabilities():
    """Makes the next program a root without privilege, which can still reach the build."""
    for capability in range(64):
        ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP


class Commands(Case):
    def fails(self, status, message, *arguments, **options):
        done = run(SELFMON, *arguments, **options)
        self.assertEqual(done.returncode, status, arguments)
        self.assertIn(message, done.stderr)
        return done.stdout

    def test_buildid_list_prints_the_bytes_that_perf_does(self):
        self.need("perf")
        version = run("perf", "--version").stdout
        for before in None, drop_capabilities:
            for option in "-k", "-m":
                theirs = run("perf", "buildid-list", option, preexec_fn=before)
                if theirs.returncode:
                    self.skipTest(f"perf fails: {theirs.stderr}")
                if option == "-m" and " 6.1." not in version:
                    continue  # Later versions end the kernel's map at _edata.
                self.assertEqual(output(SELFMON, "buildid-list", option, preexec_fn=before), theirs.stdout)
        self.assertEqual(output(SELFMON, "buildid-list", SELFMON), output("perf", "buildid-list", "-i", SELFMON))

    def test_buildid_list_goes_on_after_a_bad_file(self):
        good, cut = self.compile(), self.compile(name="cut")
        os.truncate(cut, 3000)
        bare = self.compile("-Wl,--build-id=none", name="bare")
        for bad, message in ((cut, "is damaged"), (bare, "has no build ID"), (__file__, "not an ELF file"),
                             ("/nonexistent", "No such file"), (self.directory, "Is a directory")):
            self.assertEqual(self.fails(1, message, "buildid-list", bad, good), f"{build_id(good)} {good}\n")
        self.assertEqual(json.loads(output(SELFMON, "buildid-list", "--json", good)),
                         [{"build_id": build_id(good), "path": good}])

    def test_maps_agree_with_the_kernel_and_readelf(self):
        pid, _ = self.start_target(self.compile())
        with open(f"/proc/{pid}/maps") as file:
            wanted = [line.split()[:3] + line.split()[5:] for line in file]
        lines = [line.split() for line in output(SELFMON, "maps", pid).splitlines()]
        self.assertEqual([line[:3] + line[4:] for line in lines], wanted)
        for mapping in maps(pid):
            if (mapping["path"] or "").startswith("/"):
                self.assertEqual(mapping["build_id"], build_id(mapping["path"]))
        self.assertEqual(output(SELFMON, "maps", "-t", pid), f"{pid} target\n")

    def test_names_stay_text(self):
        pid, _ = self.start_target(self.compile(name=os.fsdecode(b"a\033[2J\n\xff")))
        self.assertIn("/a\\x1b[2J\\x0a", output(SELFMON, "maps", pid))
        self.assertIn(f"{self.directory}/a\033[2J\n\\xff", [m["path"] for m in maps(pid)])

    def test_resolve_reads_addresses_as_people_write_them(self):
        pid, address = self.start_target(self.compile())
        line = output(SELFMON, "resolve", pid, hex(address))
        self.assertRegex(line, r"^target_sum\+0x0\t\S+/target\t\S+/target.c:\d+\n$")
        text = f"\ufeff{address:X}\r\n\r\n  0X{address:016x}, {address:x}"
        self.assertEqual(output(SELFMON, "resolve", pid, text=text, encoding="utf-8"), 3 * line)
        lines = self.fails(1, 'line 1: "-1"', "resolve", pid, text=f"-1\n{address:x}\n")
        self.assertEqual(lines.splitlines(keepends=True)[1], line)
        self.assertRegex(output(SELFMON, "resolve", "-i", pid, *map(hex, range(address, address + 100))),
                         r"target.c:14\tinnermost inlined at \S+:19\tmiddle inlined at \S+:26\n")

    def test_errors(self):
        gone = subprocess.Popen(["true"])
        gone.wait()
        for command in ["maps"], ["resolve", "1"], ["disasm", "1"]:
            self.fails(1, "does not exist", command[0], gone.pid, *command[1:])
            self.fails(2, "not a process ID", command[0], "12x", *command[1:])
            self.fails(2, "process ID is needed", command[0])
        self.fails(2, "not a hex address", "resolve", os.getpid(), "1" * 17)
        self.fails(2, "address is needed", "disasm", os.getpid())
        self.fails(2, "the count must be", "disasm", os.getpid(), "10", "-n", "0")
        self.fails(1, "nothing is mapped", "disasm", os.getpid(), "10")
        self.fails(2, "give one of", "buildid-list")

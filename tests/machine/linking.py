# SPDX-License-Identifier: MIT
"""A program is named rightly however it was compiled, linked, stripped, moved or deleted."""
import json
import mmap
import os
import platform
import re
import shlex
import socket

from support import (SELFMON, Case, build_id, functions, load_bias, maps, output, resolve, run,
                     stubs)

WAYS = ["-no-pie", "-static", "-static-pie", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=lld -no-pie",
        "-Wl,-z,noseparate-code", "-Wl,-z,max-page-size=0x200000", "-Wl,-z,now -fno-plt",
        "-no-pie -Wl,-Ttext-segment=0x10000000", "-Wl,--section-start=.text=0x900000",
        "-fcf-protection -Wl,-z,ibtplt", "-ffunction-sections -Wl,--gc-sections", "-gdwarf-4", "-gz",
        "-gsplit-dwarf", "-flto", "-Wl,--build-id=none", "-Wl,--build-id=0x" + "a5" * 45]

I386 = r"""
void start(void)
{
	static char byte = '\n';
	int result;

	__asm__ volatile("int $0x80" : "=a"(result) : "a"(4), "b"(1), "c"(&byte), "d"(1) : "memory");
	__asm__ volatile("int $0x80" : "=a"(result) : "a"(3), "b"(0), "c"(&byte), "d"(1) : "memory");
}
"""

CXX = """
#include <cstdio>
namespace space { template <class T> struct box { static T get(T value, const char *) { return value; } }; }
int main() { std::printf("%p\\n", (void *)space::box<int>::get); std::fflush(stdout); std::getchar(); }
"""


class Linking(Case):
    def check_function(self, pid, address):
        found = resolve(pid, range(address, address + 100))
        self.assertEqual((found[5]["symbol"], found[5]["symbol_offset"]), ("target_sum", "0x5"))
        chains = {tuple((frame["function"], os.path.basename(frame["file"]), frame["line"])
                        for frame in at["frames"]) for at in found}
        self.assertIn((("innermost", "target.c", 14), ("middle", "target.c", 19),
                       ("target_sum", "target.c", 26)), chains)
        return found[0]

    def check_program(self, path):
        pid, address = self.start_target(path)
        self.assertEqual(self.check_function(pid, address)["build_id"], build_id(path))
        wanted, bias = stubs(path), load_bias(pid, path)
        wanted.update({int(at, 16): name for at, name in re.findall(
            r"^(\w+) b (sink)$", output("nm", path), re.M)})
        found = resolve(pid, [bias + at for at in wanted], "--no-lines")
        self.assertEqual([at["symbol"] for at in found], list(wanted.values()))

    def test_ways_of_linking(self):
        for number, flags in enumerate(WAYS):
            with self.subTest(flags):
                self.check_program(self.compile(*flags.split(), name=f"target{number}"))

    def test_clang(self):
        self.need("clang")
        self.check_program(self.compile(compiler=["clang"]))

    def test_moved_and_deleted(self):
        path = self.compile()
        pid, address = self.start_target(path)
        os.rename(path, path + ".moved")
        self.assertEqual(self.check_function(pid, address)["module"], path + ".moved")
        os.unlink(path + ".moved")
        self.compile("-O0", name="target.moved")
        self.check_function(pid, address)
        self.assertIn("target.moved (deleted)", output(SELFMON, "maps", pid))

    def test_separate_debug_files(self):
        os.mkdir(f"{self.directory}/.debug")
        for kind, place in ("sha1", ""), ("none", ".debug/"):
            path = self.compile(f"-Wl,--build-id={kind}", name=kind)
            debug = f"{self.directory}/{place}{kind}.debug"
            output("objcopy", "--only-keep-debug", path, debug)
            output("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", path)
            pid, address = self.start_target(path)
            self.check_function(pid, address)
            output("objcopy", "--only-keep-debug", self.compile(f"-Wl,--build-id={kind}", "-O0"), debug)
            at, = resolve(pid, [address])
            self.assertEqual((at["symbol"], at["frames"]), (None, []))

    def test_stripped_code_never_gets_a_neighbours_name(self):
        path = self.compile()
        output("strip", "-K", "main", "-K", "target_unused", path)
        pid, address = self.start_target(path)
        self.assertRegex(output(SELFMON, "resolve", pid, hex(address)),
                         rf"^\?\?\t{path}\+0x\w+\t\?\?:0\t\(no symbol covers it\)\n$")

    def test_without_section_headers(self):
        for style in "gnu", "sysv":
            path = self.compile("-rdynamic", f"-Wl,--hash-style={style}", name=style)
            table, wanted = functions(path), build_id(path)
            with open(path, "r+b") as file:
                for offset, size in (0x28, 8), (0x3c, 4):
                    file.seek(offset)
                    file.write(bytes(size))
            pid, _ = self.start_target(path)
            exported = [row for row in table if row[2] in ("main", "target_sum", "target_unused")]
            found = resolve(pid, [load_bias(pid, path) + at for at, _, _ in exported])
            self.assertEqual([(at["symbol"], at["build_id"]) for at in found],
                             [(name, wanted) for _, _, name in exported])

    def test_debuginfod_is_never_asked(self):
        pid, address = self.start_target(self.compile("-s"))
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.setblocking(False)
            url = f"http://127.0.0.1:{server.getsockname()[1]}"
            text = output(SELFMON, "resolve", pid, hex(address), env={**os.environ, "DEBUGINFOD_URLS": url})
            self.assertRaises(BlockingIOError, server.accept)
        self.assertIn("stripped, and its debug file was not found", text)

    def source(self, name, text):
        with open(f"{self.directory}/{name}", "w") as file:
            file.write(text)
        return file.name

    def test_cxx_is_demangled(self):
        compiler = shlex.split(os.environ.get("CXX", "c++"))
        pid, address = self.start_target(self.compile(source=self.source("a.cc", CXX), compiler=compiler))
        at, = resolve(pid, [address])
        self.assertEqual(at["symbol"], "space::box<int>::get(int, char const*)")
        self.assertEqual(at["frames"][0]["function"], at["symbol"])

    def test_lines_of_discarded_code_are_not_given_to_other_code(self):
        text = ("#include <stdio.h>\nvolatile int v;\nvoid unused(void) {\n" + "v += 3;\n" * 2000 + "}\n"
                "void work(void) {" + "v *= v;" * 40 + "}\n"
                'int main(void) { printf("%p\\n", (void *)work); fflush(stdout); getchar(); }\n')
        for flag in "-gdwarf-4", "-gdwarf-5", "-gz":
            path = self.compile(flag, "-fPIE", "-pie", "-ffunction-sections", "-Wl,--gc-sections",
                                source=self.source("a.c", text), name=f"a{flag}")
            pid, address = self.start_target(path)
            found = resolve(pid, range(address, address + 300))
            self.assertEqual({at["frames"][0]["line"] for at in found}, {2005}, flag)

    def test_a_c_name_is_not_taken_for_a_mangled_type(self):
        pid, address = self.start_target(self.compile("-Dtarget_sum=f"))
        at, = resolve(pid, [address])
        self.assertEqual((at["symbol"], at["frames"][-1]["function"]), ("f", "f"))

    def test_i386(self):
        if platform.machine() != "x86_64":
            self.skipTest("this is not x86-64")
        path = self.compile("-m32", "-nostdlib", "-static", "-fno-pie", "-Wl,-e,start",
                            source=self.source("a.c", I386))
        try:
            pid, _ = self.start(path)
        except OSError:
            self.skipTest("this kernel does not run i386 programs")
        (address, _, _), = functions(path)
        found = json.loads(output(SELFMON, "disasm", "--json", pid, hex(address), "-n", 8))
        self.assertEqual({i["symbol"] for i in found}, {"start"})
        self.assertIn("pushl %e", " ".join(i["text"] for i in found))
        vdso = next(int(m["start"], 16) for m in maps(pid) if m["path"] == "[vdso]")
        self.assertIn("__kernel_vsyscall", {at["symbol"] for at in resolve(pid, range(vdso, vdso + 8192, 4))})

    def check_as_data(self, path, objdump="objdump"):
        """Maps a file, which may be for another CPU, whole into this process."""
        self.need(objdump)
        with open(path, "rb") as file:
            self.addCleanup(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ).close)
        base = next(int(m["start"], 16) for m in maps(os.getpid()) if m["path"] == path)
        labels = re.findall(r"^\w+ <(\w+@plt|target_\w+)> \(File Offset: (\w+)\)",
                            output(objdump, "-dF", path), re.M)
        self.assertIn("rand@plt", dict(labels))
        found = resolve(os.getpid(), [base + int(at, 16) + 4 for _, at in labels], "--no-lines")
        self.assertEqual([(at["symbol"], at["symbol_offset"]) for at in found],
                         [(name, "0x4") for name, _ in labels])
        return base + int(dict(labels)["target_sum"], 16)

    def test_file_mapped_as_data(self):
        self.check_as_data(self.compile("-fuse-ld=lld"))

    def test_i386_stubs(self):
        source = self.source("a.c", "int rand(void); int target_sum(void) { return rand() + 1; }")
        self.check_as_data(self.compile("-m32", "-shared", "-fPIC", "-nostdlib", source=source))

    def test_arm64_stubs_and_instructions(self):
        compiler, objdump = "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump"
        self.need(compiler)
        for name, flags in ("plain", []), ("guarded", ["-no-pie", "-Wl,-z,force-bti,-z,pac-plt"]):
            path = self.compile(*flags, name=name, compiler=[compiler])
            address = self.check_as_data(path, objdump)
            wanted = re.findall(r"^ +\w+:\t\w+ \t(\S+)", output(objdump, "--disassemble=target_sum", path), re.M)
            found = json.loads(output(SELFMON, "disasm", "--json", os.getpid(), hex(address), "-n", len(wanted)))
            self.assertEqual([i["text"].split()[0].replace("movz", "mov") for i in found], wanted)

    def test_debug_information_shared_by_dwz(self):
        self.need("dwz")
        paths = [self.compile("-gdwarf-4", name=name) for name in "ab"]  # dwz cannot read clang's 5.
        output("dwz", "-m", "shared.debug", *paths, cwd=self.directory)
        self.check_function(*self.start_target(paths[0]))

    def test_jit_code_in_a_pid_namespace(self):
        self.need("unshare")
        wrapper = ["unshare", "--pid", "--fork", "--kill-child", "--mount", "sh", "-c"]
        if run(*wrapper, "mount -t tmpfs none /tmp").returncode:
            self.skipTest("namespaces need CAP_SYS_ADMIN")
        outer, _ = self.start(*wrapper, "mount -t tmpfs none /tmp && echo && read -r line")
        pid = int(output("cat", f"/proc/{outer}/task/{outer}/children"))
        heap = next(m["start"] for m in maps(pid) if m["path"] == "[heap]")
        with open(f"/proc/{pid}/root/tmp/perf-1.map", "w") as file:
            file.write(f"{heap} 10 compiled \033[2J\n")
        self.assertRegex(output(SELFMON, "resolve", pid, heap), r"^compiled \\x1b\[2J\+0x0\t")

/* SPDX-License-Identifier: MIT */
/* Functions in assembly: one that relies on every register, and some that are hard to splice. */
#include <sched.h>
#include <string.h>

#include "subject.h"

struct registers {
	uint64_t general[15], unused, vectors[16][4];
};

void call_with(const struct registers *before, struct registers *after, int has_avx);
int odd_data(void), odd_branch(int), odd_call(void), odd_pointer(int (*)(void)), odd_short(void);
int odd_marked(void), odd_even(int), odd_loop(int), odd_entered(int), odd_intruder(int);
int odd_table(int), odd_tight(void);

/* clang-format off */
#define FUNCTION(name, body) \
	".p2align 4\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" body \
	"\n.size " #name ", . - " #name "\n"
#define EACH_GENERAL(body) \
	".set at, 0\n.irp r, rax,rbx,rcx,rdx,rsi,rbp,r8,r9,r10,r11,r12,r13,r14,r15,rdi\n" body \
	"\n.set at, at + 8\n.endr\n"
#define EACH_VECTOR(body) ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" body "\n.endr\n"

__asm__(".pushsection .data\nnumber: .long 5\n.popsection\n"
	".pushsection .rodata\ntable: .long .Lagain - table, .Ldone - table\n.popsection\n"
	".pushsection .text\n"
	FUNCTION(w_nothing, "nopl 0(%rax, %rax)\nnop\nnop\nret")
	/* It calls with a misaligned stack. */
	FUNCTION(call_with,
		 ".irp r, rbx,rbp,r12,r13,r14,r15,rdx,rsi\npush %\\r\n.endr\n"
		 EACH_VECTOR("movups 128 + 32 * \\n(%rdi), %xmm\\n")
		 "test %edx, %edx\njz 1f\n"
		 EACH_VECTOR("vmovups 128 + 32 * \\n(%rdi), %ymm\\n")
		 "1:" EACH_GENERAL("mov at(%rdi), %\\r")
		 "call w_nothing\nxchg %rdi, (%rsp)\n"
		 EACH_GENERAL("mov %\\r, at(%rdi)")
		 "popq 112(%rdi)\npop %rdx\n"
		 EACH_VECTOR("movups %xmm\\n, 128 + 32 * \\n(%rdi)")
		 "test %edx, %edx\njz 2f\n"
		 EACH_VECTOR("vmovups %ymm\\n, 128 + 32 * \\n(%rdi)")
		 "vzeroupper\n2:.irp r, r15,r14,r13,r12,rbp,rbx\npop %\\r\n.endr\nret")
	FUNCTION(odd_data, "cmpl $5, number(%rip)\nsete %al\nmovzbl %al, %eax\nret")
	FUNCTION(odd_branch, "test %edi, %edi\njz 1f\nmov $3, %eax\nret\n1: mov $4, %eax\nret")
	FUNCTION(odd_call, "push %rax\ncall odd_data\npop %rcx\ninc %eax\nret")
	FUNCTION(odd_pointer, "sub $8, %rsp\ncall *%rdi\npop %rcx\nret")
	FUNCTION(odd_short, "xor %eax, %eax\nret")
	FUNCTION(odd_marked, "endbr64\njmp odd_data")
	FUNCTION(odd_even, "mov $1, %eax\ndec %edi\njns odd_uneven\nret")
	FUNCTION(odd_uneven, "mov $0, %eax\ndec %edi\njns odd_even\nret")
	FUNCTION(odd_loop, "xor %eax, %eax\n1: inc %eax\ndec %edi\njnz 1b\nret")
	FUNCTION(odd_entered, "inc %edi\n.Linside: lea 1(%rdi), %eax\nret")
	FUNCTION(odd_intruder, "add $100000, %edi\njmp .Linside")
	FUNCTION(odd_table, "xor %eax, %eax\n.Lagain: inc %eax\nxor %ecx, %ecx\ndec %edi\nsetz %cl\n"
		 "lea table(%rip), %rdx\nmovslq (%rdx, %rcx, 4), %rcx\nadd %rdx, %rcx\njmp *%rcx\n"
		 ".Ldone: ret")
	FUNCTION(odd_tight, "xor %eax, %eax\nret") "ud2\n"
	".popsection\n");
/* clang-format on */

/* Yielding sends some of the calls down the slow path. */
void check_registers(void)
{
	int has_avx = __builtin_cpu_supports("avx");
	struct registers before = { 0 }, after;

	for (uint64_t round = 1; round <= 1000; round++) {
		for (size_t i = 0; i < 15; i++)
			before.general[i] = round * 0x0101010101010101 + i;
		for (size_t i = 0; i < 16; i++)
			for (size_t j = 0; j < (has_avx ? 4U : 2U); j++)
				before.vectors[i][j] = ~round * (4 * i + j + 1);
		memset(&after, 0, sizeof(after));
		call_with(&before, &after, has_avx);
		CHECK(!memcmp(&before, &after, sizeof(before)));
		if (round % 100 == 0)
			sched_yield();
	}
}

void check_odd_functions(void)
{
	CHECK(odd_data() == 1 && odd_call() == 2 && odd_pointer(odd_data) == 1 &&
	      odd_marked() == 1);
	CHECK(odd_branch(1) == 3 && odd_branch(0) == 4 && !odd_short() && !odd_tight());
	CHECK(odd_even(1000) == 1 && odd_loop(5) == 5 && odd_table(5) == 5);
	CHECK(odd_entered(1) == 3 && odd_intruder(1) == 100002);
}

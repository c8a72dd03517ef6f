/* SPDX-License-Identifier: MIT */
/* Functions in assembly: one that relies on every register, and some that are hard to splice. */
#include <sched.h>
#include <stdbool.h>
#include <string.h>

#include "subject.h"

struct registers {
	uint64_t general[15], unused, vectors[32][8], masks[8];
};

/* A vector has 2 words with SSE, 4 with AVX, and 8 with AVX-512, which also has the masks. */
void call_with(const struct registers *before, struct registers *after, unsigned words);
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
#define EACH_OF_8(body) ".irp n, 0,1,2,3,4,5,6,7\n" body "\n.endr\n"
#define EACH_OF_16(body) EACH_OF_8(body) ".irp n, 8,9,10,11,12,13,14,15\n" body "\n.endr\n"
#define EACH_OF_32(body) \
	EACH_OF_16(body) ".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" body "\n.endr\n"
#define VECTOR "128 + 64 * \\n(%rdi)"
#define MASK "128 + 64 * 32 + 8 * \\n(%rdi)"

__asm__(".pushsection .data\nnumber: .long 5\n.popsection\n"
	".pushsection .rodata\ntable: .long .Lagain - table, .Ldone - table\n.popsection\n"
	".pushsection .text\n"
	FUNCTION(w_nothing, "nopl 0(%rax, %rax)\nnop\nnop\nret")
	/* It calls with a misaligned stack. */
	FUNCTION(call_with,
		 ".irp r, rbx,rbp,r12,r13,r14,r15,rdx,rsi\npush %\\r\n.endr\n"
		 EACH_OF_16("movups " VECTOR ", %xmm\\n")
		 "cmp $4, %edx\njb 1f\n"
		 EACH_OF_16("vmovups " VECTOR ", %ymm\\n")
		 "je 1f\n"
		 EACH_OF_32("vmovups " VECTOR ", %zmm\\n")
		 EACH_OF_8("kmovq " MASK ", %k\\n")
		 "1:" EACH_GENERAL("mov at(%rdi), %\\r")
		 "call w_nothing\nxchg %rdi, (%rsp)\n"
		 EACH_GENERAL("mov %\\r, at(%rdi)")
		 "popq 112(%rdi)\npop %rdx\n"
		 EACH_OF_16("movups %xmm\\n, " VECTOR)
		 "cmp $4, %edx\njb 3f\n"
		 EACH_OF_16("vmovups %ymm\\n, " VECTOR)
		 "je 2f\n"
		 EACH_OF_32("vmovups %zmm\\n, " VECTOR)
		 EACH_OF_8("kmovq %k\\n, " MASK)
		 "2: vzeroupper\n3:.irp r, r15,r14,r13,r12,rbp,rbx\npop %\\r\n.endr\nret")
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
	bool has_avx512 = __builtin_cpu_supports("avx512bw");
	unsigned words = has_avx512 ? 8 : __builtin_cpu_supports("avx") ? 4 : 2;
	struct registers before = { 0 }, after;

	for (uint64_t round = 1; round <= 1000; round++) {
		for (size_t i = 0; i < 15; i++)
			before.general[i] = round * 0x0101010101010101 + i;
		for (size_t i = 0; i < (has_avx512 ? 32U : 16U); i++)
			for (size_t j = 0; j < words; j++)
				before.vectors[i][j] = ~round * (8 * i + j + 1);
		for (size_t i = 0; has_avx512 && i < 8; i++)
			before.masks[i] = ~round * (i + 1);
		memset(&after, 0, sizeof(after));
		call_with(&before, &after, words);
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

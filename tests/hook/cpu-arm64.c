/* SPDX-License-Identifier: MIT */
/* Functions in assembly: one that relies on every register, and some that are hard to splice. */
#include <sched.h>
#include <string.h>

#include "subject.h"

struct registers {
	uint64_t general[30], vectors[32][2];
};

void call_with(const struct registers *before, struct registers *after);
int odd_data(void), odd_branch(int), odd_call(void), odd_pointer(int (*)(void)), odd_short(void);
int odd_marked(void), odd_even(int), odd_loop(int), odd_entered(int), odd_intruder(int);

/* clang-format off */
#define FUNCTION(name, body) \
	".p2align 4\n.globl " #name "\n.type " #name ", %function\n" #name ":\n" body \
	"\n.size " #name ", . - " #name "\n"
#define TO_29 "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29"
#define MOVE_ALL(how) \
	".irp n, " TO_29 "\n" how " x\\n, [x30, #8 * \\n]\n.endr\n" \
	".irp n, " TO_29 ",30,31\n" how " q\\n, [x30, #240 + 16 * \\n]\n.endr\n"
#define MOVE_KEPT(how) \
	".irp n, 19,20,21,22,23,24,25,26,27,28,29,30\n" how " x\\n, [sp, #8 * \\n]\n.endr\n" \
	".irp n, 8,9,10,11,12,13,14,15\n" how " d\\n, [sp, #8 * \\n]\n.endr\n"
#define BTI_C "hint #34\n"
#define SIGNED(body) "hint #25\nstp x29, x30, [sp, #-16]!\n" body "\nldp x29, x30, [sp], #16\nhint #29\nret"

__asm__(".pushsection .data\n.p2align 2\nnumber: .long 1\n.popsection\n"
	".pushsection .text\n"
	FUNCTION(w_nothing, "nop\nret")
	FUNCTION(call_with,
		 "sub sp, sp, #256\nstr x1, [sp]\n" MOVE_KEPT("str")
		 "mov x30, x0\n" MOVE_ALL("ldr")
		 "bl w_nothing\n"
		 "ldr x30, [sp]\n" MOVE_ALL("str")
		 MOVE_KEPT("ldr") "add sp, sp, #256\nret")
	FUNCTION(odd_data, BTI_C "adrp x0, number\nldr w0, [x0, #:lo12:number]\nret")
	FUNCTION(odd_branch, "cbz w0, 1f\nmov w0, #3\nret\n1: mov w0, #4\nret")
	FUNCTION(odd_call, SIGNED("bl odd_data\nadd w0, w0, #1"))
	FUNCTION(odd_pointer, BTI_C SIGNED("blr x0"))
	FUNCTION(odd_short, "ret")
	FUNCTION(odd_marked, BTI_C "b odd_data")
	FUNCTION(odd_even, "subs w0, w0, #1\nb.pl odd_uneven\nmov w0, #1\nret")
	FUNCTION(odd_uneven, "subs w0, w0, #1\nb.pl odd_even\nmov w0, #0\nret")
	FUNCTION(odd_loop, "1: subs w0, w0, #1\nb.ne 1b\nret")
	FUNCTION(odd_entered, BTI_C ".Linside: add w0, w0, #1\nret")
	FUNCTION(odd_intruder, "add w0, w0, #10\nb .Linside")
	".popsection\n");
/* clang-format on */

/* Yielding sends some of the calls down the slow path. */
void check_registers(void)
{
	struct registers before, after;

	for (uint64_t round = 1; round <= 1000; round++) {
		for (size_t i = 0; i < 30; i++)
			before.general[i] = round * 0x0101010101010101 + i;
		for (size_t i = 0; i < 64; i++)
			before.vectors[i / 2][i % 2] = ~round * (i + 1);
		call_with(&before, &after);
		CHECK(!memcmp(&before, &after, sizeof(before)));
		if (round % 100 == 0)
			sched_yield();
	}
}

void check_odd_functions(void)
{
	CHECK(odd_data() == 1 && odd_call() == 2 && odd_pointer(odd_data) == 1 &&
	      odd_marked() == 1);
	CHECK(odd_branch(1) == 3 && odd_branch(0) == 4);
	odd_short();
	CHECK(odd_even(1000) == 1 && odd_loop(5) == 0);
	CHECK(odd_entered(1) == 2 && odd_intruder(1) == 12);
}

/* SPDX-License-Identifier: MIT */
/*
 * Detecting context switches through the thread's rseq word (rseq_cs), which needs no permission.
 *
 * Most kernels clear the word at every context switch and signal. To arm it is to point it at an
 * empty critical section of ours. While it still points there, the thread has stayed on its CPU.
 * All of a thread's sets share the word, so arming it also increases a counter that they all check.
 */
#ifndef SMI_RSEQ_H
#define SMI_RSEQ_H

#include "counter/plan.h"

/* The calling thread's word, or NULL if the C library has registered none. */
uint64_t *smi_rseq_word(void);

/*
 * Whether this kernel clears the word at every switch. The first call in a process sleeps briefly.
 */
bool smi_rseq_shows_switches(void);

/*
 * Arms the calling thread's word. Gives two words to watch, and returns their sum while it holds.
 */
uint64_t smi_rseq_arm(uint64_t *word, smi_word *signs[2]);

#endif

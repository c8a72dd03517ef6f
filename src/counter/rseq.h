/* SPDX-License-Identifier: MIT */
/*
 * The thread's rseq word (rseq_cs) as a sign of context switches, which needs no permission.
 *
 * Most kernels clear the word at every switch and signal. So while it still points at an empty
 * critical section of ours, the thread has stayed on its CPU. All of a thread's sets share the
 * word, so each arming also advances a number that they all check.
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

/* SPDX-License-Identifier: MIT */
/* All that the other folders use of loading and merging, beyond <selfmon/report.h>. */
#ifndef SMI_LOAD_H
#define SMI_LOAD_H

#include "load/merge.h"

#endif

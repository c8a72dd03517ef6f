/* SPDX-License-Identifier: MIT */
/* All that the other folders use of the result model, beyond the public headers. */
#ifndef SMI_RESULT_H
#define SMI_RESULT_H

#include "result/bucket.h"
#include "result/derive.h"
#include "result/path.h"
#include "result/schema.h"
#include "result/tail.h"
#include "result/tree.h"

#endif

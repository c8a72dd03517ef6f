/* SPDX-License-Identifier: MIT */
/* All that the other folders use of the writers, beyond <selfmon/report.h>. */
#ifndef SMI_WRITE_H
#define SMI_WRITE_H

#include "write/changes.h"
#include "write/json_result.h"
#include "write/outputs.h"
#include "write/table.h"
#include "write/top.h"
#include "write/writer.h"

#endif

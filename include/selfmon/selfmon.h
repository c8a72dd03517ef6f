/* SPDX-License-Identifier: MIT */
/*
 * All of libselfmon and libselfmon-core. Functions return 0 or a negative errno unless they say
 * otherwise.
 */
#ifndef SELFMON_SELFMON_H
#define SELFMON_SELFMON_H

#include <selfmon/compare.h>
#include <selfmon/core.h>
#include <selfmon/metric.h>
#include <selfmon/region.h>
#include <selfmon/report.h>
#include <selfmon/result.h>
#include <selfmon/task.h>

#endif

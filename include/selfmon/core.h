/* SPDX-License-Identifier: MIT */
/* Event names, evsels and sets: all of libselfmon-core, which needs only the C library. */
#ifndef SELFMON_CORE_H
#define SELFMON_CORE_H

#include <selfmon/diagnosis.h>
#include <selfmon/event.h>
#include <selfmon/evsel.h>
#include <selfmon/set.h>
#include <selfmon/status.h>

#endif

#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Profiles of programs that have to be compiled for the purpose.
cd "$SELFMON_TEST_SRCDIR/tests/sample" || exit
PYTHONPATH=../machine exec python3 -B -m unittest -v names

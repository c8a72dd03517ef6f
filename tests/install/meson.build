# SPDX-License-Identifier: MIT
project('consumer', 'c')
executable('consumer', 'consumer.c', dependencies: dependency('selfmon'))

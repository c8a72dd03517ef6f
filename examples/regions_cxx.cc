// SPDX-License-Identifier: MIT
// Regions in C++: in a template, with a name made at run time, and left by an exception.
//
//	c++ -O2 regions_cxx.cc $(pkg-config --cflags --libs selfmon) -o regions-cxx && ./regions-cxx
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include <selfmon/selfmon.h>

template <typename T> static void sort_all(std::vector<T> &values)
{
	SELFMON_REGION_ITEMS("sort", values.size());
	std::sort(values.begin(), values.end());
}

static int parse(const std::string &text)
{
	SELFMON_REGION("parse");
	return std::stoi(text);
}

int main()
{
	unsigned rejected = 0;

	for (unsigned size : { 1000U, 100000U }) {
		const std::string name = "size " + std::to_string(size);
		std::vector<int> values;

		SELFMON_REGION(name);
		for (unsigned i = 0; i < size; i++) {
			try {
				values.push_back(
					parse(i % 500 ? std::to_string(i * 7919 % size) : "?"));
			} catch (const std::invalid_argument &) {
				rejected++;
			}
		}
		sort_all(values);
	}
	std::printf("%u rejected\n", rejected);
}

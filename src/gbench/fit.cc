// SPDX-License-Identifier: MIT
// Fits the times of a family to a multiple of a curve, by least squares.
#include <cmath>

#include "gbench/gbench.h"

namespace benchmark::internal
{
namespace
{
struct Curve {
	BigO kind;
	const char *name;
	BigOFunc *at;
};

template <int power, bool has_logarithm> double shape(ComplexityN size)
{
	const auto n = static_cast<double>(size);

	return std::pow(n, power) * (has_logarithm ? std::log2(n) : 1);
}

void try_curve(const Curve &curve, const std::vector<int64_t> &sizes,
	       const std::vector<selfmon_result_benchmark *> &entries)
{
	selfmon_result_benchmark &last = *entries.back();
	const auto count = static_cast<double>(sizes.size());
	double products = 0, squares = 0, errors = 0, mean = 0;

	for (size_t i = 0; i < sizes.size(); i++) {
		products += curve.at(sizes[i]) * entries[i]->series->median;
		squares += std::pow(curve.at(sizes[i]), 2);
		mean += entries[i]->series->median / count;
	}
	for (size_t i = 0; i < sizes.size(); i++)
		errors += std::pow(
			entries[i]->series->median - curve.at(sizes[i]) * products / squares, 2);

	const double rms = std::sqrt(errors / count) / mean;

	if (std::isfinite(rms) && (!last.big_o || rms < last.rms)) {
		last.big_o = curve.name;
		last.coefficient = products / squares;
		last.rms = rms;
	}
}
} // namespace

void fit(const Settings &settings, const std::vector<int64_t> &sizes,
	 const std::vector<selfmon_result_benchmark *> &entries)
{
	const Curve curves[] = {
		{ o1, "(1)", shape<0, false> },        { oLogN, "lgN", shape<0, true> },
		{ oN, "N", shape<1, false> },          { oNLogN, "NlgN", shape<1, true> },
		{ oNSquared, "N^2", shape<2, false> }, { oNCubed, "N^3", shape<3, false> },
		{ oLambda, "f(N)", settings.curve }
	};

	for (const Curve &curve : curves)
		if (curve.kind == settings.complexity || (settings.complexity == oAuto && curve.at))
			try_curve(curve, sizes, entries);
}
} // namespace benchmark::internal

// A matrix product of seeded inputs, alpha A B + beta C, with its reference. All are column-major.
#pragma once

#include "device_array.h"

template <class T> struct Product {
    const int m, n, k;
    const float alpha = 1.5, beta = -0.5;
    const std::vector<T> host_a = uniform<T>(m * k), host_b = uniform<T>(k * n),
                         host_c = uniform<T>(m * n);
    const DeviceArray<T> a{host_a}, b{host_b}, c{host_c};

    // Compares C with the host's sums in double precision. The GPU sums in fp32, and rounds at most
    // twice to a type that loses `unit`.
    bool is_right(const char *name, double unit) const {
        std::vector<double> expected;
        for (int column = 0; column < n; ++column)
            for (int row = 0; row < m; ++row) {
                double sum = 0;
                for (int term = 0; term < k; ++term)
                    sum += double(host_a[row + term * m]) * double(host_b[term + column * k]);
                expected.push_back(alpha * sum + beta * double(host_c[row + column * m]));
            }
        return matches(name, c.read(), expected, kFloatUnit * std::sqrt(k) + unit * std::sqrt(2));
    }
};

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "tally.h"

int main(int, char **words) {
    int length = std::atoi(words[1]);
    std::vector<int> ones(length, 1);
    int found = tally(ones.data(), length);
    std::printf("counted %d of %d\n", found, length);
    return found != length;
}

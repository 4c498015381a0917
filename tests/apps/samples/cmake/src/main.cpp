#include <cstdio>
#include <cstdlib>
#include <vector>

#include "tally.h"

int main(int count, char **words) {
    std::vector<int> numbers;
    for (int index = 1; index < count; index++)
        numbers.push_back(std::atoi(words[index]));
    std::printf("%d are positive\n", tally(numbers.data(), numbers.size()));
}

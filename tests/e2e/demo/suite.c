// The library's own test.
#include <stdio.h>

enum { COUNT = 64 };

int square_all(int *values, int count);

int main(void) {
    int values[COUNT];
    for (int index = 0; index < COUNT; index++)
        values[index] = index;
    if (square_all(values, COUNT))
        return 2;
    for (int index = 0; index < COUNT; index++)
        if (values[index] != index * index) {
            printf("The square of %d is not %d\n", index, values[index]);
            return 1;
        }
    return 0;
}

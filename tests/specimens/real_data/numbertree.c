#include <stdio.h>

int main(void) {
    int height;
    char path[64] = "";
    if (scanf("%d %63s", &height, path) < 1) return 1;
    long long from_top = 1;
    for (char *step = path; *step; step++) from_top = 2 * from_top + (*step == 'R');
    printf("%lld\n", (1LL << (height + 1)) - from_top);
}

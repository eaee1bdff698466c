"""C programs that break a limit, by the verdict that each must get."""

OVER_LIMITS = {
    "time_limit_exceeded": "int main(void) { for (;;) {} }",
    "memory_limit_exceeded": """
        #include <stdlib.h>
        int main(void) { for (;;) *(volatile char *)malloc(4000) = 1; }
    """,
}

/* The launcher has no environment to take options from. Leak checking needs the /proc of its own
 * process namespace, which it has left by the time it exits; the fuzzer checks the parser for leaks.
 */
const char *__asan_default_options(void) { return "detect_leaks=0"; }

#include "cli/otiumctl.h"

int main(int argc, char** argv) { return otium::cli::run({argv + 1, argv + argc}); }

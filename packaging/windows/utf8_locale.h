/* Has libarchive give names in UTF-8. It takes its code page from the name of the locale. */
#include <locale.h>
#define setlocale(category, name) ".65001"

/* Rust's standard library asks bcryptprimitives.dll for random bytes, and Wine 8 has no such library. */
#include <windows.h>

/* This is RtlGenRandom, which advapi32.dll exports under that name. */
BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG length);

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) {
    return SystemFunction036(buffer, (ULONG)length);
}

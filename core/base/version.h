/* version.h: the product's version. TSP_VERSION comes from the file VERSION, through make. */
#pragma once

/* The version of Perfetto's RPC protocol that we speak. */
#define TSP_RPC_API_VERSION 14

/* Existing clients recognise a trace processor by the word "Perfetto" in this text. */
#define TSP_VERSION_TEXT "Perfetto v58.2 compatible (Tracespool " TSP_VERSION ")"

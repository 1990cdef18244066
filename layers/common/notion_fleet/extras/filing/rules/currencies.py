"""Currency codes, each with its abbreviations: in capitals, with no spaces and no last dot.

Most of the abbreviations are Unicode CLDR's symbols. Signs such as € and $ are not listed.
"""

CURRENCIES = """
AED DH DHS د.إ, AFN, ALL LEKË, AMD, ANG NAF, AOA KZ, ARS, AUD, AWG AFL, AZN, BAM KM КМ,
BBD, BDT TK, BGN ЛВ, BHD د.ب, BIF FBU, BMD, BND, BOB BS, BRL REAIS, BSD, BTC, BTN NU,
BWP P, BYN BR Р РУБ, BZD, CAD, CDF FC, CHF FR SFR, CLP, CNH, CNY RMB 元, COP, CRC, CUC,
CUP, CVE, CZK KČ, DJF FDJ, DKK KR, DOP, DZD DA د.ج, EGP ج.م, ERN NFK, ETB BR ብር, ETH,
EUR EURO EUROS, FJD, FKP, GBP, GEL, GHS, GIP, GMD D, GNF FG, GTQ Q, GYD, HKD 元, HNL L,
HRK, HTG G, HUF FT, IDR RP, ILS NIS ש"ח, INR RS रु रू, IQD د.ع, IRR ریال, ISK KR, JMD,
JOD د.أ, JPY 円, KES KSH, KGS СОМ, KHR, KMF CF, KPW, KRW 원, KWD د.ك, KYD, KZT ТГ, LAK,
LBP ل.ل, LKR RS රු, LRD, LSL M, LYD د.ل, MAD DH DHS د.م, MDL L LEI, MGA AR, MKD DEN ДЕН,
MMK K, MNT, MOP, MRU UM أ.م, MUR RS, MVR RF ރ, MWK MK, MXN, MYR RM, MZN MTN, NAD, NGN,
NIO, NOK KR, NPR RS नेरू, NZD, OMR ر.ع, PAB B/, PEN S/, PGK K, PHP, PKR RS ر, PLN ZL ZŁ,
PYG GS, QAR ر.ق, RON LEI, RSD DIN ДИН, RUB Р РУБ, RWF RF, SAR SR ر.س, SBD, SCR SR,
SDG ج.س, SEK KR, SGD, SHP, SLE LE, SLL, SOS S, SRD, SSP, STN DB, SYP LS ل.س, SZL E,
THB บาท, TJS, TMT, TND DT د.ت, TOP, TRY TL, TTD, TWD 元, TZS TSH, UAH ГРН, UGX USH,
USD $SU $US Щ.Д, UYU, UZS SOʻM СЎМ, VES BS.S, VND VNĐ Đ, VUV VT, WST, XAF CFA FCFA, XCD,
XCG CG, XOF CFA FCFA, XPF FCFP, YER ر.ي, ZAR R, ZMW K, ZWG, ZWL
"""

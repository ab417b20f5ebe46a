// The codes of the Itanium C++ ABI, section 5.1, spelled as GNU's tools print them.

function table(entries: string): Map<string, string> {
  return new Map(
    entries.split(/\s+/).map((entry) => {
      const split = entry.indexOf(":");
      return [entry.slice(0, split), entry.slice(split + 1).replaceAll("·", " ")];
    }),
  );
}

export const BUILTIN_TYPES = table(
  `v:void w:wchar_t b:bool c:char a:signed·char h:unsigned·char s:short t:unsigned·short i:int j:unsigned·int
  l:long m:unsigned·long x:long·long y:unsigned·long·long n:__int128 o:unsigned·__int128 f:float d:double
  e:long·double g:__float128 z:... Dd:decimal64 De:decimal128 Df:decimal32 Dh:half Di:char32_t Ds:char16_t
  Du:char8_t Da:auto Dc:decltype(auto) Dn:decltype(nullptr)`,
);

/** The suffix of an integer literal, such as `ul`, by the code of the literal's type. */
export const INTEGER_SUFFIXES = table("i: j:u l:l m:ul x:ll y:ull");

export const PREFIX_OPERATORS = table(
  `ps:+ ng:- ad:& de:* co:~ nt:! pp:++ mm:-- aw:co_await· dl:delete· da:delete[]· sz:sizeof· az:alignof·
  tw:throw·`,
);

export const INFIX_OPERATORS = table(
  `pl:+ mi:- ml:* dv:/ rm:% an:& or:| eo:^ aS:= pL:+= mI:-= mL:*= dV:/= rM:%= aN:&= oR:|= eO:^= ls:<< rs:>>
  lS:<<= rS:>>= eq:== ne:!= lt:< gt:> le:<= ge:>= ss:<=> aa:&& oo:|| cm:, pm:->* ds:.*`,
);

const OTHER_OPERATORS = table("nw:new na:new[] cl:() ix:[] qu:? pt:-> dt:.");

export const OPERATOR_NAMES = new Map(
  [...PREFIX_OPERATORS, ...INFIX_OPERATORS, ...OTHER_OPERATORS].map((
    [code, symbol],
  ) => [code, `operator${symbol[0] >= "a" && symbol[0] <= "z" ? " " : ""}${symbol.trimEnd()}`]),
);

export const CASTS = table("dc:dynamic_cast sc:static_cast cc:const_cast rc:reinterpret_cast");

export const SPECIAL_OF_TYPE = table(
  "TV:vtable TT:VTT TI:typeinfo TS:typeinfo·name TF:typeinfo·fn",
);

export const SPECIAL_OF_NAME = table("TH:TLS·init·function TW:TLS·wrapper·function GV:guard·variable");

export const SPECIAL_OF_ENCODING = table("GA:hidden·alias GTt:transaction·clone GTn:non-transaction·clone");

export interface Abbreviation {
  readonly short: string;
  readonly full: string;
  readonly constructorName: string;
}

const TRAITS = "char, std::char_traits<char>";

function abbreviation(short: string, constructorName = short, templateArguments = ""): Abbreviation {
  return { short: `std::${short}`, full: `std::${constructorName}${templateArguments}`, constructorName };
}

/** The abbreviations for names in `std`, by the letter that follows `S`. */
export const ABBREVIATIONS = new Map([
  ["a", abbreviation("allocator")],
  ["b", abbreviation("basic_string")],
  ["s", abbreviation("string", "basic_string", `<${TRAITS}, std::allocator<char> >`)],
  ["i", abbreviation("istream", "basic_istream", `<${TRAITS} >`)],
  ["o", abbreviation("ostream", "basic_ostream", `<${TRAITS} >`)],
  ["d", abbreviation("iostream", "basic_iostream", `<${TRAITS} >`)],
]);

package organization

import "strings"

var connectives = set(`the of and for on in at to its et de du des la le les pour en au aux sur del y und mr mrs ms dr esq no`)

// spellings maps abbreviations, variants and French forms to one word.
//
//nolint:misspell // Other languages.
var spellings = variants(`
	association=assn,ass,asso,asociacion associate=associe,assocs assoc=assc national=natl,nat,nationale,nationaux,nacional
	international=intl,int,internatl,internationale,internacional american=amer america=americas university=univ,universite,universidad
	institute=inst,institut,instituto center=ctr,cntr,centre,centro department=dept,dep,departement district=dist
	federation=fedn foundation=fdn,fndn,found,fondation,fundacion society=soc,societe,ste council=cncl,conseil
	committee=cmte,cttee,comite commission=commn authority=auth government=govt,gov,governmental,gouvernement
	management=mgmt,mgt manufacturing=mfg,manufacturer,mfr,mfgr service=svc,serv,srvc system=sys,syst,systeme
	technology=tech,technologie laboratory=lab,laboratoire industry=ind,indus,industrie group=grp,groupe,grupo
	holding=hldg development=dev,devel,developpement brother=bro,frere hospital=hosp,hopital medical=med,medicale
	saint=st,sainte mount=mt fort=ft county=cnty township=twp board=bd school=sch,ecole college=coll education=educ
	insurance=ins financial=finl,finance,financier,financiere television=tv pharmaceutical=pharma,pharm,pharmaceutique enterprise=entreprise establishment=ets,etablissement
	cooperative=coop organization=org,organisation administration=admin transportation=transp engineering=engrg
	telecommunication=telecom electric=elec environmental=envtl advisor=adviser defense=defence labor=labour harbor=harbour
	canadian=cdn,canadien,canadienne french=francais,francaise quebec=quebecois,quebecoise european=europeen,europeenne
	general=generale regional=regionale,regl professional=professionnel,professionnelle chamber=chambre bank=banque,bk gebruder=gebr,gebrueder britishcolumbia=bc
	city=ville municipality=municipio,municipalite us=usa resource=ressource energy=energie product=produit
	utility=util agriculture=agricultural railroad=rr mutual=mutuelle community=cmty
	2=ii 3=iii 4=iv`)

// regions maps postal codes, which are read only where a place is expected.
var regions = variants(`
	alabama=al,ala alaska=ak arizona=az,ariz arkansas=ar california=ca,calif colorado=co,colo connecticut=ct,conn delaware=de
	florida=fl,fla georgia=ga hawaii=hi idaho=id illinois=il,ill indiana=in iowa=ia kansas=ks kentucky=ky louisiana=la maine=me
	maryland=md massachusetts=ma,mass michigan=mi,mich minnesota=mn,minn mississippi=ms missouri=mo montana=mt nebraska=ne
	nevada=nv newhampshire=nh newjersey=nj newmexico=nm newyork=ny northcarolina=nc northdakota=nd ohio=oh oklahoma=ok,okla
	oregon=or pennsylvania=pa rhodeisland=ri southcarolina=sc southdakota=sd tennessee=tn,tenn texas=tx utah=ut vermont=vt
	virginia=va washington=wa westvirginia=wv wisconsin=wi wyoming=wy puertorico=pr ontario=on,ont quebec=qc britishcolumbia=bc
	alberta=ab manitoba=mb saskatchewan=sk novascotia=ns newbrunswick=nb newfoundland=nl`)

// compounds are pairs of words that are read as one.
var compounds = map[[2]string]string{
	{"united", "states"}: "us", {"north", "america"}: "northamerica", {"health", "care"}: "healthcare",
	{"air", "lines"}: "airline", {"new", "hampshire"}: "newhampshire", {"new", "jersey"}: "newjersey",
	{"new", "mexico"}: "newmexico", {"new", "york"}: "newyork", {"north", "carolina"}: "northcarolina",
	{"north", "dakota"}: "northdakota", {"rhode", "island"}: "rhodeisland", {"south", "carolina"}: "southcarolina",
	{"south", "dakota"}: "southdakota", {"west", "virginia"}: "westvirginia", {"puerto", "rico"}: "puertorico",
	{"british", "columbia"}: "britishcolumbia", {"nova", "scotia"}: "novascotia", {"new", "brunswick"}: "newbrunswick",
	{"credit", "union"}: "creditunion",
	{"co", "op"}:        "cooperative", {"co", "operative"}: "cooperative", {"law", "office"}: "law", {"law", "offices"}: "law",
	{"law", "firm"}: "law", {"et", "al"}: "affiliate", {"indian", "tribe"}: "tribe", {"united", "kingdom"}: "uk",
}

// A class tells how much a word says about which organisation is meant.
type class uint8

const (
	// proper words are those in no list: names, mostly.
	proper class = iota
	// filler words come and go between the spellings of one business.
	filler
	// country words often end the name of a national arm.
	country
	// trade words say what a business does.
	trade
	// common words name no one by themselves.
	common
	// body words say what sort of body it is, and so decide.
	body
	// place words are the kinds of local government.
	place
	// region words are states and provinces.
	region
	// scope words tell like-named bodies apart.
	scope
	// number and initial are told by their shape.
	number
	initial
)

var classes = classify(map[class]string{
	filler: `group holding international global worldwide enterprise service affiliate subsidiary
		affiliated various operation operating headquarters division entity establishment`,
	country: `us america northamerica canada france uk europe`,
	trade: `technology system communication pharmaceutical industry solution product financial energy management partner
		consulting consultant laboratory manufacturing resource network software capital investment insurance health healthcare
		brand food motor electronic therapeutic science bioscience research development engineering entertainment media wireless
		telecommunication corporate government relation affair strategy advisor law venture property power chemical medical
		aerospace defense airline airway aviation security petroleum oil gas mining construction store bancorp business
		marketing transportation electric environmental steel realty asset equity digital information industrial associate`,
	common: `general united first new public community regional advanced allied standard universal premier great saint family
		water home life care education professional policy data air land river lake valley mountain park indian tribe nation
		band office project program world state federal mutual free citizen children women men human safety trade commerce
		political congress senate friend people employee worker`,
	body: `creditunion fcu caisse sparkasse stadtwerke
		association assoc foundation society institute council committee commission coalition alliance federation union league
		university college school hospital center authority district department board agency fund trust pac bank chamber
		club church museum airport port cooperative organization conference academy chapter local action syndicat ordre`,
	place: `city county town village township borough parish municipality`,
	scope: `austria iceland ireland niger nigeria slovakia slovenia gambia zambia
		national american canadian french european british mexico china japan india australia asia
		north south east west northern southern eastern western central northeast northwest southeast southwest
		northeastern northwestern southeastern southwestern midwest pacific atlantic upper lower greater`,
})

// isGeneral is true of the words that come and go between the spellings of one business.
func isGeneral(word string) bool {
	c := classes[word]
	return c == filler || c == country
}

func classify(lists map[class]string) map[string]class {
	classes := map[string]class{}
	for _, name := range regions {
		classes[singular(name)] = region
	}
	for class, list := range lists {
		for word := range strings.FieldsSeq(list) {
			classes[singular(word)] = class
		}
	}
	return classes
}

func variants(list string) map[string]string {
	standards := map[string]string{}
	for entry := range strings.FieldsSeq(list) {
		word, others, _ := strings.Cut(entry, "=")
		for other := range strings.SplitSeq(others, ",") {
			standards[other] = word
		}
	}
	return standards
}

// standard gives the one spelling of a word.
func standard(word string) string {
	if known, ok := spellings[word]; ok {
		return known
	}
	one := singular(word)
	if len(one) != len(word) {
		if known, ok := spellings[one]; ok {
			return known
		}
	}
	return one
}

func singular(word string) string {
	n := len(word)
	switch {
	case strings.HasSuffix(word, "eaux"):
		return word[:n-1]
	case n > 6 && strings.HasSuffix(word, "aux"):
		return word[:n-2] + "l"
	case n < 4 || word[n-1] != 's' || word[n-2] == 's':
		return word
	case n == 4 && spellings[word[:3]] == "" && !shortPlurals[word]:
		// As likely an acronym.
		return word
	case n > 5 && strings.HasSuffix(word, "ies"):
		return word[:n-3] + "y"
	case strings.HasSuffix(word, "sses"), strings.HasSuffix(word, "ches"), strings.HasSuffix(word, "shes"), strings.HasSuffix(word, "xes"):
		return word[:n-2]
	}
	return word[:n-1]
}

var shortPlurals = set(`sons arts kids cars jobs toys boys laws mens oils inns vins amis`)

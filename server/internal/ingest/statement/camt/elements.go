package camt

import (
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// The elements of an ISO 20022 statement that are read. Where versions 02 to 13 use different paths for a value, both
// are listed.
type (
	accountElement struct {
		IBAN     string `xml:"Id>IBAN"`
		OtherID  string `xml:"Id>Othr>Id"`
		Type     string `xml:"Tp>Cd"`
		Currency string `xml:"Ccy"`
		Bank     string `xml:"Svcr>FinInstnId>Nm"`
	}
	currencyAmount struct {
		Value    string `xml:",chardata"`
		Currency string `xml:"Ccy,attr"`
	}
	amountElement struct {
		Amount    currencyAmount `xml:"Amt"`
		Direction string         `xml:"CdtDbtInd"`
	}
	dateElement struct {
		Date     string `xml:"Dt"`
		DateTime string `xml:"DtTm"`
	}
	periodElement struct {
		Start string `xml:"FrDtTm"`
		End   string `xml:"ToDtTm"`
	}
	codeElement struct {
		Domain    string `xml:"Cd"`
		Family    string `xml:"Fmly>Cd"`
		SubFamily string `xml:"Fmly>SubFmlyCd"`
	}
	chargesElement struct {
		Total      currencyAmount `xml:"TtlChrgsAndTaxAmt"`
		Amount     currencyAmount `xml:"Rcrd>Amt"`
		IsIncluded string         `xml:"Rcrd>ChrgInclInd"`
	}
	balanceElement struct {
		amountElement
		Type string      `xml:"Tp>CdOrPrtry>Cd"`
		Date dateElement `xml:"Dt"`
	}
	entryElement struct {
		amountElement
		Status struct {
			Text string `xml:",chardata"`
			Code string `xml:"Cd"`
		} `xml:"Sts"`
		Reversal   string         `xml:"RvslInd"`
		Booked     dateElement    `xml:"BookgDt"`
		Valued     dateElement    `xml:"ValDt"`
		BankID     string         `xml:"AcctSvcrRef"`
		Reference  string         `xml:"NtryRef"`
		Text       string         `xml:"AddtlNtryInf"`
		Code       codeElement    `xml:"BkTxCd>Domn"`
		Charges    chargesElement `xml:"Chrgs"`
		Instructed currencyAmount `xml:"AmtDtls>InstdAmt>Amt"`
		Details    detailsList    `xml:"NtryDtls>TxDtls"`
	}
	detailsElement struct {
		Debtor          partyElement   `xml:"RltdPties>Dbtr"`
		Creditor        partyElement   `xml:"RltdPties>Cdtr"`
		DebtorAccount   accountElement `xml:"RltdPties>DbtrAcct"`
		CreditorAccount accountElement `xml:"RltdPties>CdtrAcct"`
		Charges         chargesElement `xml:"Chrgs"`
		Instructed      currencyAmount `xml:"AmtDtls>InstdAmt>Amt"`
		Remittance      joinedText     `xml:"RmtInf>Ustrd"`
		Reference       string         `xml:"RmtInf>Strd>CdtrRefInf>Ref"`
		Text            string         `xml:"AddtlTxInf"`
		Cheque          string         `xml:"Refs>ChqNb"`
	}
	partyElement struct {
		Name      string `xml:"Nm"`
		PartyName string `xml:"Pty>Nm"`
	}
)

// detailsList retains the first of an entry's TxDtls elements, of which there can be any number.
type detailsList struct {
	first detailsElement
	count int
}

// UnmarshalXML implements xml.Unmarshaler.
func (b *detailsList) UnmarshalXML(decoder *xml.Decoder, start xml.StartElement) error {
	b.count++
	if b.count > 1 {
		return decoder.Skip()
	}
	return decoder.DecodeElement(&b.first, &start)
}

// joinedText joins the text of repeated elements with spaces, up to the length that CleanText reads.
type joinedText struct{ joined []byte }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *joinedText) UnmarshalText(text []byte) error {
	if len(t.joined) < statement.MaxRawTextBytes {
		t.joined = append(append(t.joined, text...), ' ')
	}
	return nil
}

func (d dateElement) getText() string { return strings.TrimSpace(cmp.Or(d.Date, d.DateTime)) }

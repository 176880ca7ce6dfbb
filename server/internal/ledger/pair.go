package ledger

// unlinkTransferPairs clears the Pair of each visible partner of unpaired. The partners remain transfers.
func (v *View) unlinkTransferPairs(unpaired []*Transaction) error {
	var partnerIDs []string
	for _, t := range unpaired {
		if t.Pair.ID != "" {
			partnerIDs = append(partnerIDs, t.Pair.ID)
		}
	}
	found, err := v.TransactionsByID(partnerIDs...)
	var partners []*Transaction
	for _, t := range unpaired {
		if partner := found[t.Pair.ID]; partner != nil && partner.Pair.ID == t.ID {
			partner.Pair = Pair{}
			partners = append(partners, partner)
		}
	}
	if err != nil || len(partners) == 0 {
		return err
	}
	return v.Save(partners...)
}
